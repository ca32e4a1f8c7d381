import { cancellable } from "../../plugin/background.ts";
import { unlabelled } from "../../plugin/documents.ts";
import { type Call, type Host, type Lane, messageOf, type Process } from "../../plugin/index.ts";
import { Capture } from "../../plugin/output.ts";
import { atMost, inFolder, startOutside } from "../../plugin/outside.ts";
import type { Hook } from "./parts.ts";

const TIMEOUT_SECONDS = 60;
const MAX_OUTPUT = 2 ** 20;

async function start(hook: Hook, call: Call | undefined, lane: Lane, host: Host): Promise<Process> {
  const [path] = [...(call?.access.write ?? []), ...(call?.access.read ?? [])];
  const env = {
    SWORN_PROJECT: host.cwd,
    SWORN_TOOL: call?.tool.name ?? "",
    SWORN_PATH: path ? await lane.workspace.resolve(path) : "",
    ...hook.env,
  };
  const from = (folder: string) => inFolder(hook.cwd ?? folder, ["bash", "--norc", "-c", hook.command]);
  // Never in a subagent's work tree, whose copy of a script is not the one that was trusted.
  if (hook.sandbox === false) return startOutside(host, from(host.cwd), env);
  return unlabelled(host, lane.workspace).spawn(from(lane.workspace.root), { env });
}

async function failureOf(
  child: Process,
  { timeout = TIMEOUT_SECONDS, on }: Hook,
  lane: Lane,
): Promise<string | undefined> {
  const { blobs, find } = lane.session;
  const capture = new Capture({ blobs, secrets: find("credentials")?.secrets(), maxBytes: MAX_OUTPUT });
  let stopped: string | undefined;
  const stop = (why: string) => () => {
    stopped = why;
    void child.kill();
  };
  const timer = setTimeout(stop(`It was stopped after ${timeout} seconds.`), timeout * 1000);
  // What runs as a cancelled turn winds up is not stopped by that cancel.
  const signal = on === "end" || on === "close" || lane.signal.aborted ? undefined : lane.signal;
  const drain = async (stream: AsyncIterable<Uint8Array>) => {
    for await (const chunk of stream) await capture.write(chunk);
  };
  const drained = Promise.allSettled([drain(child.stdout), drain(child.stderr)]);
  const status = await cancellable(signal, stop("It was cancelled."), () => child.exited);
  clearTimeout(timer);
  // A daemon that the command started may hold the pipes for ever.
  await atMost(1000, drained);
  const { text } = await capture.end();
  if (status === 0 && !stopped) return undefined;
  return [text.trim(), stopped].filter(Boolean).join("\n") || `It exited with status ${status}.`;
}

/** Nothing if the command succeeds, and otherwise what it said. */
export async function runHook(hook: Hook, input: object, call: Call | undefined, lane: Lane, host: Host) {
  const failure = await start(hook, call, lane, host)
    .then((child) => {
      // A command need not read its input.
      child.write(`${JSON.stringify(input)}\n`).then(child.endInput, () => {});
      return failureOf(child, hook, lane);
    })
    .catch((error) => `It could not run: ${messageOf(error)}`);
  return failure && lane.session.mask(failure);
}
