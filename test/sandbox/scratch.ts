import { execSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { pathsFrom } from "../../src/plugin/index.ts";
import { workspace } from "../../src/plugins/workspace/index.ts";
import { remove } from "../support/index.ts";

export const IDENTITY = {
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

export function put(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** The workspace plugin alone, on a scratch home and project. */
export async function scratch({ under = "/var/tmp", settings = {}, env: more = {}, inHome = false } = {}) {
  const top = realpathSync(mkdtempSync(join(under, "sworn sandbox-")));
  const [home, outside] = [join(top, "home"), join(top, "outside")];
  const root = inHome ? home : join(top, "work");
  for (const folder of [home, root, outside]) mkdirSync(folder, { recursive: true });
  const env = { PATH: process.env.PATH, HOME: home, ...IDENTITY, ...more };
  const paths = pathsFrom(env);
  const events: any[] = [];
  const outputDir = join(paths.data, "sessions/one/output");
  const session = { blobs: { outputDir }, main: { append: (e) => events.push(e) }, commit() {}, notice() {} };
  const host: any = { cwd: root, env, paths, settings, find() {}, session: () => session };
  const parts = await workspace().setup(host);
  const space = parts.provides?.workspace as any;
  onTestFinished(async () => {
    await parts.close?.();
    await remove(top);
  });
  const sh = async (command: string, view = space, options = {}) => {
    const chunks: Uint8Array[] = [];
    const exit = await view.exec(command, { onOutput: (chunk) => void chunks.push(chunk), ...options });
    return { ...exit, text: Buffer.concat(chunks).toString() };
  };
  const read = async (path: string, view = space) => {
    let text = "";
    for await (const chunk of view.read(path)) text += chunk;
    return text;
  };
  return {
    host,
    outer: (script: string) => execSync(script, { cwd: root, env, stdio: "pipe" }).toString(),
    top,
    home,
    root,
    outside,
    paths,
    outputDir,
    events,
    space,
    sh,
    read,
    close: parts.close as () => unknown,
  };
}

/** How many processes go by this name, which a test gave them. */
export const runningWith = (name: string) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").startsWith(`${name}\0`);
    } catch {
      return false;
    }
  }).length;
