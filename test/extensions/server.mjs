// An MCP server on stdio with the faults that real ones have. Its arguments choose them.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const has = (mode) => process.argv.includes(mode);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

if (process.env.PIDS) {
  const child = spawn("sleep", ["600"], { stdio: "inherit" });
  writeFileSync(process.env.PIDS, `${process.pid} ${child.pid}`);
}
console.log("Starting up, and saying so on stdout");
console.log('{"level":"info"}');

const plain = (name) => ({ name, description: `Does ${name}.`, inputSchema: { type: "object" } });
const names =
  "echo env grow crash hang fail array picture flood gallery huge ask roots read-file read_file read.file read/file".split(
    " ",
  );
const tools = [
  ...[...names, "x".repeat(100)].map(plain),
  { ...plain("claims"), annotations: { readOnlyHint: true } },
  { name: "odd", inputSchema: { oneOf: [{ properties: { $top: { type: "array" } }, required: ["$top"] }] } },
  { name: "malformed", inputSchema: "none" },
  ...Array.from({ length: has("many") ? 500 : 0 }, (_, n) => plain(`job_${n}`)),
];

let answered;
function askClient(method, params) {
  send({ id: "question", method, params });
  return new Promise((resolve) => {
    answered = (result) => resolve(text(JSON.stringify(result)));
  });
}

const calls = {
  env: () => text(JSON.stringify({ ...process.env, cwd: process.cwd() })),
  grow() {
    tools.push(plain("grown"));
    send({ method: "notifications/tools/list_changed" });
    return text("grew");
  },
  crash() {
    console.error("out of cheese");
    process.exit(3);
  },
  hang: () => new Promise(() => {}),
  fail: () => ({ ...text("no such row"), isError: true }),
  array: () => ({ structuredContent: [1, 2] }),
  picture: () => ({ content: [PIXEL, "AAAA"].map((data) => ({ type: "image", mimeType: "image/png", data })) }),
  flood: () => text("line\n".repeat(100_000)),
  gallery: () => ({ content: Array(21).fill({ type: "image", mimeType: "image/png", data: PIXEL }) }),
  huge: ({ size }) => text("x".repeat(size)),
  roots: () => askClient("roots/list"),
  ask() {
    const properties = { age: { type: "integer" }, plan: { type: "string", default: "free" } };
    const requestedSchema = { type: "object", properties, required: ["age"] };
    return askClient("elicitation/create", { message: "Who?", requestedSchema });
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true }, resources: {}, prompts: {} },
    serverInfo: { name: "test", version: "1" },
  }),
  "tools/list": ({ cursor = 0 }) => ({
    tools: tools.slice(+cursor, +cursor + 7),
    nextCursor: +cursor + 7 < tools.length || has("endless") ? String(+cursor + 7) : undefined,
  }),
  "tools/call": ({ name, arguments: args }) => calls[name]?.(args) ?? text(`${name} got ${JSON.stringify(args)}`),
  "resources/list": () => ({ resources: [{ uri: "note://plan", name: "plan" }] }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: "Ship it." }] }),
  "prompts/list": () => ({ prompts: [{ name: "greet", arguments: [{ name: "who", required: true }] }] }),
  "prompts/get": ({ arguments: { who } }) => ({
    messages: [{ role: "user", content: text(`Greet ${who}`).content[0] }],
  }),
};

if (has("no-resources")) delete methods["resources/list"];

createInterface(process.stdin).on("line", async (line) => {
  const { id, method, params = {}, result } = JSON.parse(line);
  if (id === "question") return answered(result);
  if (id === undefined || has("silent")) return;
  if (!methods[method]) return send({ id, error: { code: -32601, message: "Unknown method" } });
  send({ id: has("string-ids") ? String(id) : id, result: await methods[method](params) });
});
