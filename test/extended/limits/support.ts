// A row passes one limit through the built command. It must be told in plain words, and cost no file and no session.
import { existsSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch as uncapped } from "../../support/index.ts";

export const MB = 2 ** 20;
const DEADLINE_MS = 60_000;
/** For a test whose time goes into making its input, which a slow disk drags out. */
export const HEAVY = { timeout: 400_000 };

/** Each command that it starts has a capped heap. The script in .ci/checks caps the tests' own process. */
export function scratch(files?: Parameters<typeof uncapped>[0]) {
  const box = uncapped(files);
  box.env.NODE_OPTIONS = "--max-old-space-size=400";
  return box;
}

interface Row {
  /** A number stands for a file of that many zero bytes. */
  files?: Record<string, string | Uint8Array | number>;
  /** The first reply. */
  reply?: unknown;
  /** More for `sworn run`, or else another `command`. */
  args?: string[];
  command?: string[];
  input?: string;
  /** The exit status. A refusal that only the model hears leaves it 0. */
  code?: number;
  /** What the user or the model is told. */
  says: string;
}

export type Rows = Record<string, () => Row | Promise<Row>>;

export const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));

/** For a wait of 30 s or more of real time. */
export const slow = test.runIf(process.env.SWORN_SLOW);

export const passEach = (rows: Rows) => test.each(Object.entries(rows))("%s", (_, make) => pass(make));

async function pass(make: Rows[string]) {
  const { files = {}, reply = "done", args = [], command, input, code = 0, says } = await make();
  const box = scratch({ kept: "precious" });
  for (const [name, content] of Object.entries(files)) {
    box.write(name, typeof content === "number" ? "" : content);
    if (typeof content === "number") truncateSync(box.path(name), content);
  }
  const model = await box.model([reply as any]);
  async function sworn(words: string[], input?: string) {
    const running = box.sworn(words, { input });
    const deadline = setTimeout(() => running.child.kill("SIGKILL"), DEADLINE_MS);
    return running.finally(() => clearTimeout(deadline));
  }
  const run = ["run", "--base-url", model.url, "--model", "scripted"];

  const first = await sworn(command ?? [...run, ...args, "go"], input);
  const told = [first.stderr, model.requests[1]?.result].join("\n");
  expect({ code: first.code, told: told.slice(-3000) }).toEqual({ code, told: expect.stringContaining(says) });
  expect(told).not.toMatch(/call stack|\n +at .*:\d+/);
  expect(box.read("kept")).toBe("precious");

  if (!existsSync(box.path("~/.local/share/sworn/sessions"))) return;
  expect(await sworn(["verify", box.recordPath()])).toMatchObject({ code: 0 });
  expect(await sworn([...run, ...args, "--continue", "again"])).toMatchObject({ code: 0, stdout: "done\n" });
}
