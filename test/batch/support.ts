import { readFileSync } from "node:fs";
import { primitives } from "../../src/plugin/index.ts";
import { verifyFile } from "../../src/verify/file.ts";

export const jsonl = (lines: object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");
export const linesIn = (text: string): any[] => text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
export const promptOf = (request: any): string => request.body.messages.find(({ role }) => role === "user").content;

/** A scratch project's tasks.jsonl, run against a scripted model at a dollar for a thousand tokens of output. */
export function batchIn(box: any, model: { url: string }, ...flags: string[]) {
  const route = ["--base-url", model.url, "--model", "scripted", "--price", "0,1000"];
  const results = () => linesIn(box.read("tasks.out/results.jsonl"));
  return {
    run: (...more: string[]) => box.sworn(["batch", "tasks.jsonl", ...route, ...flags, ...more]),
    results,
    /** Each claim's verdict on a task's bundle, by the batch's own trust file. */
    async verdicts({ bundle }: { bundle: string }) {
      const trust = JSON.parse(box.read("tasks.out/trust.json"));
      return (await verifyFile(readFileSync(box.path(`tasks.out/${bundle}`)), trust, primitives)).claims;
    },
  };
}
