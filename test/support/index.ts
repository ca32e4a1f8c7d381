// A scratch home and project for a test, with the SDK and the built command pointed at them.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { type AgentOptions, createAgent } from "../../src/index.ts";
import { scriptedModel } from "../../src/testing/index.ts";

export const BIN = fileURLToPath(new URL("../../dist/sworn.cjs", import.meta.url));

export const call = (name: string, args: any = {}) => ({ calls: [{ name, args }] });
export const bash = (command: string) => call("bash", { command });

/** What a killed process had started may write there a moment longer, and `rmSync` lists a folder only once. */
export function remove(folder: string) {
  // Only root can empty a folder that a test left closed.
  if (process.getuid?.()) spawnSync("chmod", ["-R", "u+rwX", folder]);
  return vi.waitFor(() => rmSync(folder, { recursive: true, force: true }), 30_000);
}

/** Everything that it makes is closed and removed when the test ends. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "sworn-test-")));
  const [home, cwd] = [join(root, "home"), join(root, "project")];
  for (const folder of [home, cwd]) mkdirSync(folder);
  onTestFinished(() => remove(root));
  const env: Record<string, string | undefined> = { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: home };
  /** The settings that point at the last scripted model. */
  let route: { baseUrl?: string; model?: string } = {};

  const box = {
    root,
    home,
    cwd,
    env,
    /** Paths are relative to the project; `~/` is the scratch home. */
    path: (name: string) => (name.startsWith("~/") ? join(home, name.slice(2)) : join(cwd, name)),
    read: (name: string) => readFileSync(box.path(name), "utf8"),
    write(name: string, content: string | Uint8Array) {
      mkdirSync(dirname(box.path(name)), { recursive: true });
      writeFileSync(box.path(name), content);
    },
    git: (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
        cwd,
        env,
        encoding: "utf8",
        stdio: "pipe",
      }).trim(),
    /** Makes the project a repository, with its files committed. */
    commit() {
      for (const args of [
        ["init", "-q"],
        ["add", "-A"],
        ["commit", "-qm", "Files", "--allow-empty"],
      ])
        box.git(...args);
      return box.git("rev-parse", "HEAD");
    },
    /** Starts a scripted model. From then on `agent`, `start` and `run` use it. */
    async model(script: Parameters<typeof scriptedModel>[0]) {
      const model = await scriptedModel(script);
      onTestFinished(() => model.close());
      route = { baseUrl: model.url, model: "scripted" };
      return model;
    },
    agent: (options: AgentOptions = {}) => createAgent({ cwd, env, ...route, ...options }),
    start: async (options: AgentOptions = {}) => closing(await box.agent(options).start()),
    open: async (options: AgentOptions = {}, id?: string) => closing(await box.agent(options).open(id)),
    /** The built command. Await it for `{ code, stdout, stderr }`, or use its `child`. */
    sworn(args: string[], options: { input?: string; env?: Record<string, string> } = {}) {
      const stdio = [options.input === undefined ? "ignore" : "pipe", "pipe", "pipe"] as any;
      const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...env, ...options.env }, stdio });
      onTestFinished(() => void child.kill("SIGKILL"));
      child.stdin?.on("error", () => {}).end(options.input);
      const output = { stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"] as const) {
        child[name].setEncoding("utf8").on("data", (text: string) => {
          output[name] += text;
        });
      }
      const done = new Promise<{ code: number | null } & typeof output>((resolve) =>
        child.on("close", (code) => resolve({ code, ...output })),
      );
      return Object.assign(done, { child, output });
    },
    /** `sworn run` against the scripted model. */
    run: (...args: string[]) => box.sworn(["run", "--base-url", String(route.baseUrl), "--model", "scripted", ...args]),
    /** The file of a session, or of the only one. */
    recordPath(id = "") {
      const sessions = join(home, ".local/share/sworn/sessions");
      const names = readdirSync(sessions, { recursive: true }) as string[];
      return join(sessions, names.find((name) => name.endsWith(`${id}.jsonl`)) as string);
    },
  };
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  return box;
}

function closing<T extends { close(): Promise<void> }>(session: T): T {
  onTestFinished(() => session.close());
  return session;
}

/** The bodies of a session's events of one kind. */
export const bodies = (session: { state: { events: any[] } }, kind: string): any[] =>
  session.state.events.filter((event) => event.kind === kind).map((event) => event.body);
