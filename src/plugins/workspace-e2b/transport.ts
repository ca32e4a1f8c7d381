import { once } from "node:events";
import { PassThrough } from "node:stream";
import type { CommandHandle, Sandbox } from "e2b";
import { type Host, messageOf, type Parts, type Process, SwornError } from "../../plugin/index.ts";
import { remoteParts } from "../../plugin/remote.ts";
import { serial } from "../../plugin/serial.ts";
import type { E2bOptions } from "./index.ts";

/** A sandbox that hears nothing for this long is paused, so a crash costs little and loses no file. */
const LEASE_MS = 300_000;
/** The SDK hands output over as UTF-8 text, so each byte travels as one character. */
const AS_TEXT = `perl -e '$|=1; binmode STDIN; binmode STDOUT, ":utf8"; print $b while sysread STDIN, $b, 65536'`;

async function start({ commands }: Sandbox, line: string): Promise<Process> {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  let handle: CommandHandle | undefined;
  const into = (stream: PassThrough, encoding: BufferEncoding) => async (text: string) => {
    // The SDK would keep a copy of all output for as long as the program runs.
    if (handle) Object.assign(handle, { _stdout: "", _stderr: "" });
    if (stream.writable && !stream.write(text, encoding) && stream === stdout)
      await once(stream, "drain", { signal: hungUp.signal }).catch(() => {});
  };
  const hungUp = new AbortController();
  const started = await commands.run(`set -o pipefail; ${line} | ${AS_TEXT}`, {
    background: true,
    stdin: true,
    timeoutMs: 0,
    onStdout: into(stdout, "latin1"),
    onStderr: into(stderr, "utf8"),
  });
  handle = started;
  const ended = started.wait().then(
    ({ exitCode }) => exitCode,
    () => started.exitCode ?? 255,
  );
  const exited = Promise.race([ended, once(hungUp.signal, "abort").then(() => 137)]).finally(() => {
    stdout.end();
    stderr.end();
  });
  // Each write is a request of its own, and they must arrive in order.
  const inOrder = serial();
  return {
    stdout,
    stderr,
    exited,
    write: (data) => inOrder(() => commands.sendStdin(started.pid, data)),
    endInput: () => void inOrder(() => commands.closeStdin(started.pid)).catch(() => {}),
    async kill() {
      hungUp.abort();
      await started.disconnect();
    },
  };
}

export function open(host: Host, options: E2bOptions, sandboxes: typeof Sandbox): Parts {
  const { allowNetwork, sandbox: mode } = host.settings;
  // Nothing is known of the network of a sandbox that somebody else made.
  const online = Boolean(options.sandbox || allowNetwork || mode === "danger-full-access");
  let connected: Promise<Sandbox> | undefined;
  let renewal: NodeJS.Timeout | undefined;

  function requireKey(): string {
    const apiKey = host.find("credentials")?.get("E2B_API_KEY") ?? host.env.E2B_API_KEY;
    if (!apiKey) throw new SwornError("settings", "No key for E2B. Set E2B_API_KEY.");
    return apiKey;
  }

  async function connect(): Promise<Sandbox> {
    const apiKey = requireKey();
    const session = host.session();
    const made = session.state.byKind["workspace.sandbox"]?.findLast(({ body }) => body.name === options.name)?.body;
    if (made && !options.sandbox && made.online !== online) {
      const flag = `${made.online ? "with" : "without"} --allow-network`;
      throw new SwornError("settings", `This session's E2B sandbox was made ${flag}. Continue it the same way.`);
    }
    const id = options.sandbox ?? made?.id;
    const shared = { apiKey, timeoutMs: LEASE_MS };
    const fresh = {
      template: options.template,
      allowInternetAccess: online,
      lifecycle: { onTimeout: "pause" },
    } as const;
    const sandbox = await (id ? sandboxes.connect(id, shared) : sandboxes.create({ ...shared, ...fresh }));
    if (!id) {
      session.main.append({ kind: "workspace.sandbox", body: { name: options.name, id: sandbox.sandboxId, online } });
      await session.commit();
      session.notice(`The files are in E2B sandbox ${sandbox.sandboxId}, which is paused when the session closes.`);
    }
    // Connecting only ever lengthens a lease, so it cannot cut short one that the user chose.
    renewal = setInterval(() => sandboxes.connect(sandbox.sandboxId, shared).catch(() => {}), LEASE_MS / 5).unref();
    return sandbox;
  }

  const parts = remoteParts(host, {
    by: "e2b",
    name: "the E2B sandbox",
    root: options.root ?? "/home/user/project",
    makesRoot: true,
    online,
    async start(line) {
      try {
        connected ??= connect();
        return await start(await connected, line);
      } catch (cause) {
        connected = undefined;
        clearInterval(renewal);
        throw cause instanceof SwornError ? cause : new SwornError("unavailable", `E2B failed: ${messageOf(cause)}`);
      }
    },
    async close() {
      const sandbox = await connected?.catch(() => undefined);
      clearInterval(renewal);
      if (!options.sandbox) await sandbox?.pause().catch(() => {}); // Its lease then pauses it.
    },
  });
  return {
    ...parts,
    // A missing key refuses the message before a model is paid. A sandbox costs too, so none is made until it is needed.
    hooks: { input: () => void requireKey() },
    events: { ...parts.events, "workspace.sandbox": { skippable: true } },
  };
}
