import { type Exit, type Host, SwornError, type ToolContext, type ToolOutput } from "../../plugin/index.ts";
import type {} from "../../plugin/jobs.ts";
import { Capture, MAX_OUTPUT } from "../../plugin/output.ts";
import type { BashArgs } from "./index.ts";

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
/** Long enough for a command that cannot start to say so in its own result. */
const BACKGROUND_SECONDS = 0.5;

const NETWORK =
  /ENETUNREACH|EAI_AGAIN|ENOTFOUND|Network is unreachable|Could ?n.t resolve|failure in name resolution|dial (tcp|udp)/i;

const READ_ONLY = /Read-only file system|EROFS|(\.git|config|node_modules).*resource busy|EBUSY/i;
/** Git exits with 0 after it has failed to write a tracked hook or its settings. */
const HALF_DONE = /^(error|rm): .*(Read-only file system|resource busy)$/m;

function writeNotes(text: string, failed: boolean, { workspace }: ToolContext): string[] {
  if (!(failed ? READ_ONLY : HALF_DONE).test(text)) return [];
  if (!workspace.mayWrite(workspace.root))
    return ["The workspace is read-only now. Commands can write only in $TMPDIR."];
  return [
    "The sandbox lets commands write only in the workspace and $TMPDIR, and guards git's hooks and settings (.git/hooks, .git/config, .husky; to delete a repository or worktree, each .git), .sworn/config.jsonc and Sworn's own install (node_modules). To ask for more, run it again with write: [those, or other folders] and a reason.",
  ];
}

/** Only a wall's own symptoms are blamed on the sandbox, never an exit status. */
function wallNotes(text: string, args: BashArgs, { settings }: Host): string[] {
  const notes: string[] = [];
  if (/failed to (sign|write commit object)|unable to sign/.test(text))
    notes.push(
      "If git could not sign, that is because the sandbox hides signing keys. Commit with `git -c commit.gpgsign=false commit`, and tell the user that it is unsigned: they can sign it with `git commit --amend --no-edit -S`.",
    );
  else if (/\.(ssh|aws|gnupg|kube|docker|netrc|npmrc)\b.*(Permission denied|No such file)|docker\.sock/.test(text))
    notes.push(
      "The sandbox hides the user's credentials, signing keys and sockets. If they are needed, tell the user.",
    );
  if (!args.network && !settings.allowNetwork && NETWORK.test(text))
    notes.push("The sandbox has no network. To ask for it, run it again with network: true and a reason.");
  return notes;
}

function endNotes(exit: Exit, seconds: number, canAdopt: boolean): string[] {
  const instead = canAdopt ? "Use background: true to keep one running." : "Start a server and use it in one command.";
  if (exit.ended !== "exit")
    return [
      exit.ended === "timeout" ? `Killed after ${seconds} seconds. Set timeout if it needs longer.` : "Cancelled.",
    ];
  return [
    ...(exit.code ? [`Exit code ${exit.code}`] : []),
    ...(exit.strays ? [`Processes that it left running were ended. ${instead}`] : []),
  ];
}

export async function run(args: BashArgs, context: ToolContext, host: Host): Promise<ToolOutput> {
  // Only the model can follow a job, so the command of a check or a hook ends at its deadline.
  const isModels = context.lane.state.calls.some(({ id }) => id === context.call);
  const jobs = args.background || isModels ? host.find("jobs") : undefined;
  if (args.background && !jobs)
    throw new SwornError(
      "unavailable",
      "This session has no background jobs. Start a server and use it in one command.",
    );
  if ((args.timeout ?? 0) < 0)
    throw new SwornError("invalid", "timeout is a number of seconds, and cannot be negative.");
  const seconds = args.background ? BACKGROUND_SECONDS : Math.min(args.timeout || DEFAULT_SECONDS, MAX_SECONDS);
  const capture = new Capture({
    blobs: context.lane.session.blobs,
    secrets: host.find("credentials")?.secrets(),
    progress: context.progress,
  });
  const stop = new AbortController();
  const cancel = () => stop.abort();
  if (context.signal.aborted) cancel();
  context.signal.addEventListener("abort", cancel);

  let writing: unknown;
  let onOutput = (chunk: Uint8Array) => {
    const written = capture.write(chunk);
    writing = written;
    if (capture.full) cancel();
    return written;
  };
  const exited = context.workspace.exec(args.command, {
    signal: stop.signal,
    timeoutMs: jobs ? undefined : seconds * 1000,
    onOutput: (chunk) => onOutput(chunk),
  });
  let timer: NodeJS.Timeout | undefined;
  const exit = await new Promise<Exit | undefined>((resolve, reject) => {
    exited.then(resolve, reject);
    if (jobs) timer = setTimeout(() => stop.signal.aborted || resolve(undefined), seconds * 1000);
  }).finally(() => {
    clearTimeout(timer);
    context.signal.removeEventListener("abort", cancel);
  });

  let notes: string[] = [];
  if (exit) {
    const overflow = `Killed after ${MAX_OUTPUT / 2 ** 30} GiB of output.`;
    notes = capture.full ? [overflow] : endNotes(exit, seconds, Boolean(jobs));
  } else if (jobs) {
    const kill = async () => {
      cancel();
      await exited.catch(() => {});
    };
    const job = jobs.adopt({ command: args.command, exited, kill }, context);
    onOutput = (chunk) => job.onOutput(chunk);
    notes = [args.background ? job.note : `Still running after ${seconds} seconds. ${job.note}`];
  }
  await writing;
  const { text, output } = await capture.end();
  const failed = exit !== undefined && (exit.ended !== "exit" || exit.code !== 0);
  if (host.settings.sandbox !== "danger-full-access" && !context.workspace.traits?.commands)
    notes.push(...writeNotes(text, failed, context), ...(failed ? wallNotes(text, args, host) : []));
  const lines = notes.map((note) => `[${note}]`);
  return {
    text: (lines.length ? [text.trimEnd(), ...lines].filter(Boolean).join("\n") : text) || "[No output]",
    status: !failed ? "ok" : context.signal.aborted ? "cancelled" : "error",
    output,
    details: exit ?? { ended: "background" },
  };
}
