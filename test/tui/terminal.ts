// The built command on a real pseudo-terminal, read through a terminal emulator.
import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { onTestFinished } from "vitest";
import { BIN, type scratch } from "../support/index.ts";

export const KEY = {
  enter: "\r",
  escape: "\x1b",
  up: "\x1b[A",
  down: "\x1b[B",
  altEnter: "\x1b\r",
  altUp: "\x1b[1;3A",
};
export const ctrl = (letter: string) => String.fromCharCode(letter.charCodeAt(0) - 96);
export const pasted = (text: string) => `\x1b[200~${text}\x1b[201~`;

const PATIENCE_MS = 60_000;
const [BEGIN_FRAME, END_FRAME] = ["\x1b[?2026h", "\x1b[?2026l"];
/** A pseudo-terminal that closes may drop what was not read yet. So a shell outlives the command, and reports its status. */
const STATUS = 7777;
const THEN_WAIT = `printf '\\033]${STATUS};%s\\007' $?; read -r _`;

interface Options {
  columns?: number;
  rows?: number;
  env?: Record<string, string>;
  /** A shell line in which `"$@"` is the command. */
  shell?: string;
}

export function terminal(box: ReturnType<typeof scratch>, args: string[], options: Options = {}) {
  const { columns: cols = 90, rows = 30, shell = '"$@"' } = options;
  const screen = new xterm.Terminal({ cols, rows, scrollback: 20_000, allowProposedApi: true });
  const words = ["-c", `${shell}; ${THEN_WAIT}`, "sh", process.execPath, BIN, ...args];
  const pty = spawn("sh", words, { cols, rows, cwd: box.cwd, env: { ...box.env, ...options.env } as any });
  const waiting = new Set<() => void>();
  let ended = false;
  const closed = new Promise<number>((resolve) => pty.onExit(({ exitCode }) => resolve(exitCode)));
  void closed.then(() => (ended = true));
  const exited = new Promise<number>((resolve) => {
    void closed.then(resolve);
    screen.parser.registerOscHandler(STATUS, (status) => {
      resolve(Number(status));
      return true;
    });
  });
  onTestFinished(async () => {
    try {
      if (!ended) process.kill(-pty.pid, "SIGKILL");
    } catch {} // It has just ended by itself.
    await closed;
  });
  const linesFrom = (first: number) => {
    const { active } = screen.buffer;
    return Array.from({ length: active.length - first }, (_, at) =>
      active.getLine(first + at)?.translateToString(true),
    );
  };
  const tty = {
    pty,
    screen,
    exited,
    /** Every byte that the screen has taken. */
    raw: "",
    /** The window, and all of it with the scrollback. */
    visible: () => linesFrom(screen.buffer.active.baseY).join("\n"),
    all: () => linesFrom(0).join("\n"),
    press: (keys: string) => pty.write(keys),
    until: (condition: () => unknown, what = String(condition)) =>
      new Promise<void>((resolve, reject) => {
        const timer = setTimeout(
          () => reject(new Error(`Never saw ${what} in:\n${tty.all().slice(-6000)}`)),
          PATIENCE_MS,
        );
        const check = () => {
          if (!condition()) return;
          clearTimeout(timer);
          waiting.delete(check);
          resolve();
        };
        waiting.add(check);
        check();
      }),
    see: (text: string | RegExp) =>
      tty.until(() => (typeof text === "string" ? tty.all().includes(text) : text.test(tty.all())), String(text)),
    gone: (text: string) => tty.until(() => !tty.all().includes(text), `the end of ${text}`),
    ready: () => tty.see("Describe a task"),
    /** Types a line, waits for its echo and sends it. */
    async send(text: string, key = KEY.enter) {
      await tty.see("│ › ");
      tty.press(text);
      await tty.see(`│ › ${text}`);
      tty.press(key);
      await tty.gone(`│ › ${text}`);
    },
    resize(columns: number, height: number) {
      screen.resize(columns, height);
      pty.resize(columns, height);
    },
  };
  let [received, fed] = ["", 0];
  pty.onData((data) => {
    received += data;
    // Half a frame is no state that a user sees, so the screen is given none.
    const begun = received.lastIndexOf(BEGIN_FRAME);
    const whole = received.slice(fed, begun > received.lastIndexOf(END_FRAME) ? begun : undefined);
    fed += whole.length;
    screen.write(whole, () => {
      tty.raw += whole;
      for (const check of [...waiting]) check();
    });
  });
  return tty;
}

/** Starts a scripted model, and the interface on it. */
export async function chat(box: ReturnType<typeof scratch>, script: any, args: string[] = [], options?: Options) {
  const model = await box.model(script);
  const flags = ["--base-url", model.url, "--model", "scripted"];
  const tty = terminal(box, [...flags, ...args], options);
  await tty.see("╰─");
  return { tty, model, flags };
}

/** A reply that the test lets go of when it is ready. */
export function held(reply: unknown) {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  return Object.assign(() => released.then(() => reply), { release });
}

/** A stream that says this much and then stays open. */
export const saying = (...pieces: string[]) => ({
  frames: pieces.map((content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`),
  hang: true,
});

/** For `shell`: the command itself is the terminal's process. */
export const DIRECTLY = 'exec "$@"';
