import { execFileSync, spawn, spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { bodies, call, scratch } from "../../support/index.ts";
import { steadyPort } from "../../support/port.ts";

const installed = (path: string) => `${process.env.SWORN_MCP_TOOLS}/node_modules/${path}`;
const program = (name: string) => installed(`@modelcontextprotocol/${name}/dist/index.js`);
const NODE = installed("node/bin/node");
const CLIENT = fileURLToPath(new URL("client.mjs", import.meta.url));
const WAITS = new URL("waits.mjs", import.meta.url);
/** An extension for a company's identity provider, which Sworn does not have. */
const NOT_SUPPORTED = ["auth/cross-app-access-complete-flow"];

const listed = execFileSync(NODE, [program("conformance"), "list", "--client"], { encoding: "utf8" });
const scenarios = Array.from(listed.matchAll(/^ {2}- (\S+)/gm), (match) => match[1]);

test("the suite lists its scenarios", () => expect(scenarios).toHaveLength(26));

function conform(scenario: string, nodeFlags = "") {
  const box = scratch();
  const command = `${process.execPath} ${nodeFlags} ${CLIENT}`;
  const args = ["client", "--command", command, "--scenario", scenario, "--timeout", "90000", "-o", "out"];
  const { status, stdout, stderr } = spawnSync(NODE, [program("conformance"), ...args], {
    cwd: box.cwd,
    encoding: "utf8",
  });
  const saved = (name: string) => box.read(`out/${readdirSync(box.path("out"))[0]}/${name}`);
  return { status, said: stdout + stderr, saved };
}

test.each(scenarios.filter((name) => ![...NOT_SUPPORTED, "sse-retry"].includes(name)))(
  "conformance: %s",
  (scenario) => {
    const { status, said } = conform(scenario);
    expect(status, said.slice(-3000)).toBe(0);
    expect(said).toMatch(/Passed: [1-9]\d*\/\d+, 0 failed, 0 warnings/);
  },
);

// The suite's stopwatch allows 200 ms for the machine, which a busy one passes. So the client's own timer is read.
test("conformance: sse-retry", () => {
  const { saved } = conform("sse-retry", `--import ${WAITS}`);
  expect(JSON.parse(saved("checks.json")).filter(({ status }) => status !== "INFO")).toMatchObject([
    { id: "client-sse-graceful-reconnect", status: "SUCCESS" },
    { id: "client-sse-retry-timing", details: { expectedRetryMs: 500, tooEarly: false } },
    { id: "client-sse-last-event-id", status: "SUCCESS" },
  ]);
  expect(saved("stdout.txt")).toBe("Reconnects after 500 ms\nReconnection test completed successfully\n");
});

async function everything(mode: string) {
  if (mode === "stdio") return { command: NODE, args: [program("server-everything")] };
  const port = await steadyPort();
  const child = spawn(NODE, [program("server-everything"), mode], { env: { PORT: String(port) }, stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  await expect.poll(() => fetch(`http://127.0.0.1:${port}/`).then(Boolean, () => false)).toBe(true);
  return { type: mode === "sse" ? "sse" : "http", url: `http://127.0.0.1:${port}/${mode === "sse" ? "sse" : "mcp"}` };
}

test.each(["stdio", "streamableHttp", "sse"])("the everything server over %s", async (mode) => {
  const box = scratch();
  const model = await box.model([
    call("mcp__e__get-sum", { a: 2, b: 3 }),
    call("mcp__e__get-tiny-image"),
    call("mcp__e__get-structured-content", { location: "Chicago" }),
    call("mcp__e__trigger-long-running-operation", { duration: 0.2, steps: 2 }),
    call("mcp__e", { resource: "demo://resource/dynamic/text/1" }),
    call("mcp__e__get-roots-list"),
    call("mcp__e__trigger-elicitation-request"),
  ]);
  const session = await box.start({ mcpServers: { e: await everything(mode) } });
  const progress: string[] = [];
  session.watch((update) => update.type === "output" && progress.push(update.text));
  await session.send("go");
  const results = bodies(session, "result");
  expect(results.map(({ text }) => text)).toEqual(
    ["is 5", "image", "temperature", "completed", "Resource 1", box.cwd, "declined"].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect([results[1].images.length, progress[0]]).toEqual([1, "1 of 2\n"]);
  await session.command("/mcp e args-prompt Oslo");
  expect(JSON.stringify(model.requests.at(-1)?.body.messages.at(-1))).toContain("Oslo");
});

test("the filesystem server, from a project's .mcp.json, through the command", async () => {
  const fs = { type: "stdio", command: NODE, args: [program("server-filesystem"), "."] };
  const box = scratch({ ".mcp.json": JSON.stringify({ mcpServers: { fs } }), "a.txt": "first" });
  await box.sworn(["trust"]);
  expect((await box.sworn(["mcp", "list"])).stdout).toContain("mcp__fs__read_text_file");
  const model = await box.model([
    call("mcp__fs__read_text_file", { path: box.path("a.txt") }),
    call("mcp__fs__write_file", { path: box.path("b.txt"), content: "second" }),
  ]);
  expect((await box.run("go")).code).toBe(0);
  expect([model.requests[1].result, box.read("b.txt")]).toEqual(["first", "second"]);
});

test("a server that speaks only the 2026-07-28 protocol", async () => {
  const library = (path: string) => JSON.stringify(installed(`@modelcontextprotocol/server/dist/${path}.mjs`));
  const box = scratch({
    "modern.mjs": `import { McpServer } from ${library("index")}; import { serveStdio } from ${library("stdio")};
      serveStdio(() => {
        const server = new McpServer({ name: "modern", version: "1" });
        server.registerTool("hello", {}, () => ({ content: [{ type: "text", text: "Hello" }] }));
        return server;
      }, { legacy: "reject" });`,
  });
  const model = await box.model([call("mcp__m__hello")]);
  await box.agent({ mcpServers: { m: { command: NODE, args: ["modern.mjs"] } } }).run("go");
  expect(model.requests[1].result).toBe("Hello");
});
