import { readFileSync } from "node:fs";
import { expect, vi } from "vitest";

const textOf = (message: any): string =>
  typeof message.content === "string" ? message.content : (message.content ?? []).map((part) => part.text).join("");

/** One script for each conversation, chosen by the last "@name" that it was given. A script's place is its count of replies. */
export const cast = (scripts: Record<string, any[]>) => (request: any) => {
  const { messages } = request.body;
  const at = messages.findLastIndex((message) => message.role === "user" && /@\w+/.test(textOf(message)));
  const name = at < 0 ? "main" : (/@(\w+)/.exec(textOf(messages[at])) as string[])[1];
  const step = scripts[name][messages.slice(at + 1).filter(({ role }) => role === "assistant").length] ?? "done";
  return typeof step === "function" ? step(Object.assign(request, { last: textOf(messages.at(-1)) })) : step;
};

export const echo = (request: any) => request.last;
export const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 60_000, interval: 20 });
export const recordOf = (box: any) => readFileSync(box.recordPath(), "utf8");

/** Hangs the first time, and says so. */
export function hangOnce(then: any) {
  const step = Object.assign(
    () => {
      if (step.reached) return then;
      step.reached = true;
      return { hang: true };
    },
    { reached: false },
  );
  return step;
}

export async function crash(run: any, when: () => unknown) {
  await until(when);
  run.child.kill("SIGKILL");
  await run;
}

export async function expectVerified(box: any) {
  const { code, stdout } = await box.sworn(["verify"]);
  expect(code, stdout).toBe(0);
}
