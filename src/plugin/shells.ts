// Runs command lines through long-lived shells, over nothing but a pipe each way. How and where a shell is launched
// is the caller's business. A shell runs one command at a time, each in a fresh fork, which costs far less than a start.
import { randomUUID } from "node:crypto";
import { type ExecOptions, type Exit, type Process, SwornError } from "../core/index.ts";

export const shellQuote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** Nobody is there to type. */
export const UNATTENDED = {
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
  NO_COLOR: "1",
};

/**
 * Ends the running command when its shell dies, however that happens. A trap would not do: the shell may be killed
 * before it runs one, or before it has noted what it forked. So each command names its own process group to this
 * watcher, and only then lets go of the pipe. The watcher has a group of its own, to outlive the shell's.
 * It holds the output, so that the output does not end before the command has.
 * The group is not frozen first: Linux wakes a frozen group that loses its parent, and `slow; next` can then reach `next`.
 */
const WATCHER = `set -m; { while read -r _said; do _all=$_said; done; [ -z "$_all" ] || kill -KILL -- "$_all"; } <&0 &`;

/**
 * The script for `bash -c`. It reads `mark NUL command NUL`, and answers with the output and `NUL mark status NUL`.
 * It is one line so that bash numbers a command's lines from 1. Only as the first process of a PID namespace does it
 * signal `-1`, which there means that namespace and no more; anywhere else it signals the command's process group.
 */
export const DRIVER = [
  "exec 2>/dev/null",
  // A namespace ends with its first process, which gets only the signals that it traps.
  `if [ $$ = 1 ]; then trap 'exit 143' TERM HUP; exec 9>/dev/null; else exec 9> >(${WATCHER})`,
  // Until the watcher has its group. `wait` can miss the end of a process substitution, and then never returns.
  "while kill -0 $!; do :; done; fi",
  "set -m",
  "while IFS= read -rd '' _mark && IFS= read -rd '' _line",
  // The bash of macOS has no BASHPID.
  `do (echo -\${BASHPID:-$(exec /bin/sh -c 'echo $PPID')} >&9; exec 9>&-; set +m; unset _mark _all`,
  // In a fork, $$ would still name this shell. A longer line may not fit in an argument.
  `case $_line in *'$$'*) ((\${#_line} > 30000)) || exec "$BASH" -c "$_line" bash;; esac`,
  `eval "$_line") </dev/null 2>&1 & if [ $$ = 1 ]; then _all=-1; else _all=-$!; fi`,
  "wait $!",
  "_status=$?",
  // What is still running gets a moment to finish its output.
  `for _try in 1 2 3 4 5 6 7 8 9 0; do kill -0 -- "$_all" || break`,
  `if [ $_try = 0 ]; then kill -KILL -- "$_all"; _status+=+; else sleep 0.0$_try; fi; done`,
  "echo >&9",
  `printf '\\0%s%s\\0' "$_mark" "$_status"; done`,
].join("; ");

const MAX_IDLE = 4;
/** For the whole process, which may hold hundreds of sessions, or of worktrees that are gone. */
const MAX_IDLE_IN_ALL = 32;

/** The longest idle is first. */
const allIdle = new Set<Shell>();

function rest(shell: Shell): Shell {
  allIdle.add(shell);
  for (const oldest of [...allIdle].slice(0, -MAX_IDLE_IN_ALL)) {
    allIdle.delete(oldest);
    oldest.alive = false;
    void oldest.process.kill();
  }
  return shell;
}

class Shell {
  alive = true;
  private readonly output: AsyncIterator<Uint8Array>;

  constructor(readonly process: Process) {
    this.output = process.stdout[Symbol.asyncIterator]();
    void process.exited.then(() => {
      this.alive = false;
      allIdle.delete(this);
    });
  }

  /** Undefined if the shell ended first. */
  async run(command: string, onOutput: ExecOptions["onOutput"]): Promise<Exit | undefined> {
    const id = randomUUID();
    const mark = Buffer.from(`\0${id}`);
    this.process.write(`${id}\0${command}\0`).catch(() => {}); // The end of its output tells of a dead shell.
    let held: Buffer = Buffer.alloc(0);
    for (let next = await this.output.next(); !next.done; next = await this.output.next()) {
      const { buffer, byteOffset, length } = next.value;
      const data = held.length ? Buffer.concat([held, next.value]) : Buffer.from(buffer, byteOffset, length);
      const at = markAt(data, mark);
      held = data.subarray(at);
      if (at) await onOutput(data.subarray(0, at));
      const end = held.indexOf(0, mark.length);
      if (end < 0) continue;
      const status = held.toString("latin1", mark.length, end);
      return { ended: "exit", code: Number.parseInt(status, 10), ...(status.endsWith("+") && { strays: true }) };
    }
    return undefined;
  }

  /** Output that is left unread would hold its pipe open. */
  async close(): Promise<void> {
    await this.process.kill();
    await this.output.return?.();
  }
}

/** Where the mark starts, or may start if more follows. Else the length. */
function markAt(data: Buffer, mark: Buffer): number {
  const whole = data.indexOf(mark);
  if (whole >= 0) return whole;
  const last = data.lastIndexOf(0);
  return last >= 0 && data.subarray(last).equals(mark.subarray(0, data.length - last)) ? last : data.length;
}

export class Shells {
  private readonly idle: Promise<Shell>[] = [];
  private retired = false;

  /** `launch` starts `bash -c DRIVER`, with a real pipe as its output so that `/dev/stdout` can be opened. */
  constructor(private readonly launch: () => Promise<Process>) {}

  /** Resolves once a shell is waiting. A failure to launch is a `sandbox` error, never a command's exit status. */
  async warm(): Promise<void> {
    if (this.idle.length) return;
    const starting = this.start().then(rest);
    this.idle.push(starting);
    await starting;
  }

  async exec(command: string, { signal, timeoutMs, onOutput }: ExecOptions): Promise<Exit> {
    if (command.includes("\0"))
      throw new SwornError("invalid", "The command holds a NUL character, which bash cannot take. Write it as \\0.");
    const shell = await this.take();
    let stopped: "timeout" | "cancelled" | undefined;
    let exit: Exit | undefined;
    const stop = (why: typeof stopped) => {
      stopped ??= why;
      void shell.process.kill();
    };
    const cancel = () => stop("cancelled");
    const timer = timeoutMs === undefined ? undefined : setTimeout(stop, Math.min(timeoutMs, 2 ** 31 - 1), "timeout");
    signal?.addEventListener("abort", cancel);
    try {
      exit = signal?.aborted ? { ended: "cancelled" } : await shell.run(command, onOutput);
      return stopped ? { ended: stopped } : (exit ?? { ended: "exit", code: await shell.process.exited });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      if (exit && !stopped && !this.retired && this.idle.length < MAX_IDLE)
        this.idle.push(Promise.resolve(rest(shell)));
      else await shell.close();
    }
  }

  /** Ends the idle shells now, and the others when their commands end. */
  async retire(): Promise<void> {
    this.retired = true;
    await Promise.allSettled(this.idle.splice(0).map(async (shell) => (await shell).process.kill()));
  }

  private async take(): Promise<Shell> {
    while (this.idle.length) {
      const shell = await this.idle.pop()?.catch(() => undefined);
      if (!shell?.alive) continue;
      allIdle.delete(shell);
      return shell;
    }
    return this.start();
  }

  private async start(): Promise<Shell> {
    const shell = new Shell(await this.launch());
    if (await shell.run(":", () => {})) return shell;
    throw await launchFailure(shell.process);
  }
}

const MARK = "\0sworn\0";
/** What a script says once its launch has worked. A launcher's complaints and a profile's chatter come before it. */
export const READY = "printf '\\0sworn\\0'";

/** Waits for `READY`, and returns the process with only the output that follows. */
export async function whenReady(process: Process, failure = notStarted): Promise<Process> {
  const output = process.stdout[Symbol.asyncIterator]();
  let seen = Buffer.alloc(0);
  while (!seen.includes(MARK)) {
    const next = await output.next();
    if (next.done) throw failure(await lastWords(process, seen));
    seen = Buffer.concat([seen, next.value]);
  }
  const rest = seen.subarray(seen.indexOf(MARK) + MARK.length);
  async function* stdout() {
    if (rest.length) yield rest;
    yield* { [Symbol.asyncIterator]: () => output };
  }
  return { ...process, stdout: stdout() };
}

const notStarted = (cause: string) =>
  new SwornError("sandbox", `The sandbox did not start, so nothing was run: ${cause}`);

/** On a terminal, the complaint is in the `output`. */
async function lastWords(process: Process, output?: Buffer): Promise<string> {
  const said: Uint8Array[] = [];
  for await (const chunk of process.stderr) said.push(chunk);
  return String(Buffer.concat(said)).trim() || output?.toString().trim() || `exit ${await process.exited}`;
}

/** The error for a launcher that ended before it was ready. */
export const launchFailure = async (process: Process): Promise<SwornError> => notStarted(await lastWords(process));
