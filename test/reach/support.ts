import { spawn } from "node:child_process";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { workspaceContract } from "../../src/testing/workspace-contract.ts";
import { bodies, scratch } from "../support/index.ts";

export const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000, interval: 25 });
export const results = (session) => bodies(session, "result");

export function passesContract(options: (box) => any) {
  test.each(workspaceContract)("$name", async ({ run }) => {
    const box = scratch();
    await run((await box.start(await options(box))).main.workspace);
  });
}

export async function expectVerified(box) {
  const { code, stdout, stderr } = await box.sworn(["verify"]);
  expect(code, stdout + stderr).toBe(0);
}

/** A server of the test's own, on loopback. */
export async function serve(handler) {
  const seen: any[] = [];
  const server = createServer((request, response) => {
    seen.push(request);
    handler(request, response);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address() as any;
  return { seen, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

/** Stands in for E2B's SDK with local processes. Like the SDK, it gives output as text and throws for a bad exit. */
export function fakeE2b(home: string) {
  const log: any[] = [];
  const children = new Map<number, any>();
  const commands = {
    async run(line, { onStdout, onStderr }) {
      const child = spawn("bash", ["-c", line], { env: { PATH: process.env.PATH, HOME: home } });
      children.set(child.pid as number, child);
      child.stdin.on("error", () => {});
      let connected = true;
      const pump = async (stream, take) => {
        for await (const text of stream.setEncoding("utf8")) if (connected) await take(text);
      };
      const exit = new Promise<number>((resolve) => child.on("exit", (code) => resolve(code ?? -1)));
      const done = Promise.all([exit, pump(child.stdout, onStdout), pump(child.stderr, onStderr)]);
      const handle = {
        pid: child.pid,
        exitCode: undefined as number | undefined,
        async wait() {
          [handle.exitCode] = await done;
          if (handle.exitCode) throw new Error(`exit status ${handle.exitCode}`);
          return { exitCode: 0 };
        },
        async disconnect() {
          connected = false;
        },
      };
      return handle;
    },
    sendStdin: (pid, data) => new Promise((resolve) => children.get(pid).stdin.write(data, resolve)),
    closeStdin: async (pid) => void children.get(pid).stdin.end(),
  };
  const sandbox = { sandboxId: "box-1", commands, pause: async () => log.push(["pause"]) };
  const Sandbox = {
    create: async (options) => log.push(["create", options]) && sandbox,
    connect: async (id) => log.push(["connect", id]) && sandbox,
  };
  return { log, Sandbox: Sandbox as any };
}

/** A language server that only publishes. It reports each BAD, and what it can read of the file `secret`. */
export const SERVER = `
const send = (message) => { const text = JSON.stringify({ jsonrpc: "2.0", ...message }); process.stdout.write("Content-Length: " + Buffer.byteLength(text) + "\\r\\n\\r\\n" + text); };
let held = "";
process.stdin.on("data", (chunk) => {
  held += chunk;
  for (let head; (head = /^Content-Length: (\\d+)\\r\\n\\r\\n/.exec(held)) && held.length >= head[0].length + +head[1]; ) {
    const { id, method, params } = JSON.parse(held.substr(head[0].length, +head[1]));
    held = held.slice(head[0].length + +head[1]);
    if (id !== undefined) send(method === "initialize" ? { id, result: { capabilities: {} } } : { id, error: { code: -32601, message: "No" } });
    const text = params?.textDocument?.text ?? params?.contentChanges?.[0].text;
    if (text === undefined) continue;
    if (text === "CRASH") process.exit(7);
    let message = "bad";
    try { message += require("fs").readFileSync("secret"); } catch {}
    const start = { line: 0, character: text.indexOf("BAD") };
    const { uri, version } = params.textDocument;
    send({ method: "textDocument/publishDiagnostics", params: { uri, version, diagnostics: start.character < 0 ? [] : [{ range: { start, end: start }, message }] } });
  }
});`;
