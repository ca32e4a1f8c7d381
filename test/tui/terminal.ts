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

const PATIENCE_MS = 20_000;

interface Options {
  columns?: number;
  rows?: number;
  env?: Record<string, string>;
  /** A shell line in which `"$@"` is the command. */
  shell?: string;
}

export function terminal(box: ReturnType<typeof scratch>, args: string[], options: Options = {}) {
  const { columns: cols = 90, rows = 30, shell } = options;
  const screen = new xterm.Terminal({ cols, rows, scrollback: 20_000, allowProposedApi: true });
  const [program, ...words] = [...(shell ? ["sh", "-c", shell, "sh"] : []), process.execPath, BIN, ...args];
  const pty = spawn(program, words, { cols, rows, cwd: box.cwd, env: { ...box.env, ...options.env } as any });
  const waiting = new Set<() => void>();
  const exited = new Promise<number>((resolve) =>
    pty.onExit(({ exitCode }) => screen.write("", () => resolve(exitCode))),
  );
  let ended = false;
  void exited.then(() => (ended = true));
  onTestFinished(async () => {
    if (!ended) pty.kill("SIGKILL");
    await exited;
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
    /** Every byte that the program wrote. */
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
  pty.onData((data) => {
    tty.raw += data;
    screen.write(data, () => {
      // Half a frame is no state that a user sees.
      if (!screen.modes.synchronizedOutputMode) for (const check of [...waiting]) check();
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
