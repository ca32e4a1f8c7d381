// Starts processes that cannot outlive the harness. Each leads a process group of its own, and only that is signalled.
import { spawn } from "node:child_process";
import { openSync, readSync } from "node:fs";
import { Socket } from "node:net";
import { constants } from "node:os";
import { PassThrough, Readable, type Writable } from "node:stream";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Process, SpawnOptions } from "./index.ts";

const GRACE_MS = 500;
/** The most that Linux lets a pipe hold. */
const PIPE_HOLDS = 2 ** 20;

/** The harness holds the other end of descriptor 3, and the kernel closes it however the harness dies. */
const LIFELINE = `trap '' TERM; { read -ru 3; kill -TERM 0; sleep ${GRACE_MS / 1000}; kill -KILL 0; } </dev/null &>/dev/null & exec 3<&-`;
/**
 * Node's pipes are sockets, on which Linux refuses `>/dev/stdout`. So bash makes a true pipe, says where in /proc its
 * other end is, and waits until the harness has opened that.
 */
const REAL_PIPE = `exec 4< <(:) 5>&1 >/dev/fd/4; read -r pid _ </proc/self/stat; printf /proc/$pid/fd/4 >&5; read -ru 3; wait $!; exec 4<&- 5>&-`;

export interface Start {
  bash: string;
  argv: string[];
  env: Record<string, string>;
}

function signalGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (leader) process.kill(-leader, signal);
  } catch {} // It has ended.
}

/** Asks the group to end, then makes it. It does so once, so a number that is given out again is never signalled. */
function killer(leader: number | undefined, ask: NodeJS.Signals, ended: Promise<unknown>): () => Promise<void> {
  let killed: Promise<void> | undefined;
  return () =>
    (killed ??= new Promise<void>((resolve) => {
      signalGroup(leader, ask);
      const timer = setTimeout(resolve, GRACE_MS);
      void ended.then(() => resolve(clearTimeout(timer)));
    }).then(() => signalGroup(leader, "SIGKILL")));
}

const statusOf = (code: number | null, signal: NodeJS.Signals | null) =>
  code ?? 128 + (signal ? constants.signals[signal] : 0);

// Node throws away what nobody is reading when a child exits. A listener counts as reading.
const kept = <T extends Readable>(stream: T) => stream.on("readable", () => {});

/**
 * A daemon that has left the group may hold a pipe open for ever. So once the group is `gone`, its output also ends
 * when all has been read and a turn of the event loop has brought no more, or when more has come than it can have left.
 */
async function* outputOf(opened: Readable | Promise<Readable>, gone: Promise<unknown>): AsyncIterable<Uint8Array> {
  const pipe = (await opened) as Socket;
  let dry = false;
  void gone.then(async () => {
    const last = pipe.bytesRead + PIPE_HOLDS;
    while (!pipe.destroyed && !dry) {
      await sleep(GRACE_MS, null, { ref: false });
      const [unread, before] = [pipe.readableLength, pipe.bytesRead];
      await nextTurn();
      dry = (!unread && pipe.bytesRead === before) || before - unread > last;
    }
    pipe.destroy();
  });
  try {
    yield* pipe;
  } catch (error) {
    if (!dry) throw error;
  }
}

/** Where it cannot be opened, the lifeline is cut, and the process ends as one that failed to start. */
async function takePipe(said: Readable, lifeline: Writable): Promise<Readable> {
  try {
    const [path] = await said.take(1).toArray();
    const pipe = new Socket({ fd: openSync(path, "r"), writable: false });
    lifeline.write("\n");
    return kept(pipe);
  } catch {
    lifeline.destroy();
    return kept(Readable.from([]));
  }
}

export function startPiped({ bash, argv, env }: Start, realPipe = false): Process {
  const swaps = realPipe && process.platform === "linux";
  const script = [...(swaps ? [REAL_PIPE] : []), LIFELINE, `trap - TERM; exec "$@"`].join("; ");
  const child = spawn(bash, ["--norc", "-pc", script, "sworn", ...argv], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const exited = new Promise<number>((resolve) => {
    child.on("exit", (code, signal) => resolve(statusOf(code, signal))).on("error", () => resolve(127));
  });
  child.stdin.on("error", () => {}); // Each write reports its own.
  const lifeline = (child.stdio[3] as Writable).on("error", () => {});
  const stdout = swaps ? takePipe(child.stdout, lifeline) : Promise.resolve(kept(child.stdout));
  const silent = stdout.then((stream) => new Promise((resolve) => stream.on("close", resolve)));
  const kill = killer(child.pid, "SIGTERM", realPipe ? silent : exited);
  const gone = exited.then(kill);
  return {
    stdout: outputOf(stdout, gone),
    stderr: outputOf(kept(child.stderr), gone),
    write: (data) =>
      new Promise((resolve, reject) => child.stdin.write(data, (error) => (error ? reject(error) : resolve()))),
    endInput: () => void child.stdin.end(),
    exited,
    kill: () => kill().then(async () => void (await exited)),
  };
}

/** A terminal holds 64 KB at most, and gives 4 KB a read. */
const LAST_READS = 32;

/**
 * Node takes a hang-up for the end of the output, and node-pty closes a terminal that is paused soon after the exit. Either
 * would lose the program's last lines, so they are read just before it closes.
 */
function drainOnClose({ _socket: socket, fd }: { _socket: Readable; fd: number }, into: PassThrough): void {
  const { destroy } = socket;
  socket.destroy = (error) => {
    socket.destroy = destroy;
    while (socket.read() !== null); // Each goes out as a data event.
    try {
      for (let reads = 0; reads < LAST_READS; reads++) {
        const chunk = Buffer.allocUnsafe(4096);
        into.write(chunk.subarray(0, readSync(fd, chunk)));
      }
    } catch {} // There is no more.
    return socket.destroy(error);
  };
}

/** The terminal is the lifeline here: it hangs up when the harness dies. Ctrl-C must pass the launcher by. */
export async function startOnTerminal(
  { bash, argv, env }: Start,
  size: NonNullable<SpawnOptions["terminal"]>,
): Promise<Process> {
  const pty = await import("@lydell/node-pty");
  const terminal = pty.spawn(bash, ["--norc", "-pc", `trap '' INT QUIT; exec "$@"`, "sworn", ...argv], {
    cols: size.columns,
    rows: size.rows,
    cwd: "/",
    env,
    encoding: null,
  });
  const stdout = new PassThrough().on("drain", () => terminal.resume());
  terminal.onData((data) => stdout.write(data) || terminal.pause());
  drainOnClose(terminal as never, stdout);
  const exited = new Promise<number>((resolve) => {
    terminal.onExit(({ exitCode, signal }) => {
      stdout.end();
      resolve(signal ? 128 + signal : exitCode);
    });
  });
  const kill = killer(terminal.pid, "SIGHUP", exited);
  void exited.then(kill);
  return {
    stdout,
    stderr: new PassThrough().end(),
    write: async (data) => terminal.write(Buffer.from(data) as unknown as string),
    endInput: () => terminal.write("\x04"),
    exited,
    kill: () => kill().then(async () => void (await exited)),
  };
}
