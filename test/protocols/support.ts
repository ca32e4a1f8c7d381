import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { BIN } from "../support/index.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A scripted model in the user's settings, so that programs which name no model find it. */
export async function configured(box, script, settings = {}) {
  const model = await box.model(script);
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ baseUrl: model.url, model: "scripted", ...settings }));
  return model;
}

/** A process whose input stays open. */
export function start(box, argv: string[], env = {}) {
  const child = spawn(argv[0], argv.slice(1), { cwd: box.cwd, env: { ...box.env, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.on("error", () => {});
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    // A character may be split between chunks, and the stream must stay one of bytes for a protocol's client.
    const decoder = new TextDecoder();
    child[name].on("data", (bytes) => (output[name] += decoder.decode(bytes, { stream: true })));
  }
  const exited = new Promise<any>((resolve) => child.on("close", (code) => resolve({ code, ...output })));
  return { child, output, exited };
}

export const serve = (box, args: string[], env = {}) => start(box, [process.execPath, BIN, ...args], env);

export const codeBlocks = (page: string, language: string) =>
  [
    ...readFileSync(join(ROOT, "docs", page), "utf8").matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms")),
  ].map(([, code]) => code);

/** Lets programs in the scratch folder import the built package by its name. */
export function install(box) {
  mkdirSync(join(box.root, "node_modules"));
  symlinkSync(ROOT, join(box.root, "node_modules/sworn-harness"));
}

export const verified = async (box, ...id: string[]) =>
  JSON.parse((await box.sworn(["verify", ...id, "--json"])).stdout);
