import { crc32, deflateSync } from "node:zlib";
import { framesFor } from "../../../src/testing/index.ts";
import { bash, call } from "../../support/index.ts";
import { MB, passEach, type Rows, times } from "./support.ts";

const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const data = (value: unknown) => `data: ${typeof value === "string" ? value : JSON.stringify(value)}\n\n`;
const endless = (piece: string, start = "") => {
  const chunk = Buffer.from(piece.repeat(Math.ceil(MB / piece.length)));
  return { frames: [start, ...times(300, () => chunk)], hang: true };
};
const overwrite = (more = "") => call("write", `{"path":"kept","content":"lost"${more}}`);
const plugin = (output: string) => ({
  "~/.config/sworn/plugins/odd.mjs": `export default { tools: [{ name: "odd", description: "Odd.", readOnly: true,
    input: { type: "object" }, run: () => (${output}) }] };`,
});

/** A small file that would decode to `side` squared pixels. */
function png(side: number): Buffer {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (name: string, ...body: Buffer[]) => {
    const named = Buffer.concat([Buffer.from(name), ...body]);
    return [word(named.length - 4), named, word(crc32(named))];
  };
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    ...chunk("IHDR", word(side), word(side), Buffer.of(1, 0, 0, 0, 0)),
    ...chunk("IDAT", deflateSync(Buffer.alloc(side * (1 + side / 8)))),
    ...chunk("IEND"),
  ]);
}

const ROWS: Rows = {
  "piped input": () => ({ input: "word ".repeat(4 * MB), code: 2, says: "Stdin is over 16 MB" }),
  "a prompt in one word": () => ({ input: "a".repeat(15 * MB), code: 1, says: "Put long text in a file" }),
  mentions: () => ({
    files: Object.fromEntries(times(101, (n) => [`f${n}`, "x"])),
    args: times(101, (n) => `@f${n}`),
    says: "Only the first 100 mentioned",
  }),

  "an endless line": () => ({ reply: endless("a", "data: "), code: 1, says: "The stream passed 256 MB" }),
  "endless comments": () => ({ reply: endless(`: ${"a".repeat(999)}\n`), code: 1, says: "The stream passed 256 MB" }),
  "an endless answer": () => ({
    reply: endless(data({ choices: [{ delta: { content: "word ".repeat(50) } }] })),
    code: 1,
    says: "The reply passed 16 MB",
  }),
  "endless parts": () => ({
    reply: endless(data({ type: "content_block_start", index: 0, content_block: { type: "text", text: "" } })),
    args: ["--api", "messages"],
    code: 1,
    says: "over 20000 parts",
  }),
  "an endless error": () => ({ reply: { status: 400, json: "e".repeat(50 * MB) }, code: 1, says: "400" }),
  "calls in one reply": () => ({
    reply: { calls: times(2001, () => overwrite().calls[0]) },
    code: 1,
    says: "over 2000 calls",
  }),
  "as many calls as may be": () => ({
    reply: { calls: times(2000, () => call("read", { path: "kept" }).calls[0]) },
    says: "precious",
  }),
  "a deep event": () => ({
    reply: { frames: [data(`{"choices":[{"delta":{"reasoning_details":[{"a":${nested(5 * MB)}}]}}]}`)] },
    code: 1,
    says: "The reply is nested over 200",
  }),
  "deep arguments": () => ({
    reply: overwrite(`,"a":"\\ud83d","b":${nested(5 * MB)}`),
    says: "arguments are nested over 200",
  }),
  "deep arguments, sent back as JSON": async () => ({
    reply: { frames: await framesFor("messages", overwrite(`,"b":${nested(50_000)}`)) },
    args: ["--api", "messages"],
    says: "arguments are nested over 200",
  }),
  "deep arguments in a string": () => ({
    reply: call("use", { tool: "todo", args: `{"items":${nested(50_000)}}` }),
    says: "Invalid arguments",
  }),
  "output tokens": () => ({ reply: { text: "Half", stop: "length" }, code: 1, says: "hit the output limit" }),
  "a call that the output limit cut": () => ({ reply: { ...overwrite(), stop: "length" }, says: "was not run" }),
  "a long Retry-After": () => ({
    reply: { status: 429, headers: { "retry-after": "301" } },
    code: 1,
    says: "a wait of 6 minutes",
  }),

  "a tool's deep details": () => ({
    files: plugin(`{ text: "", details: JSON.parse("${nested(1000)}") }`),
    reply: call("odd"),
    says: "details are nested over 200",
  }),
  "a result that no event holds": () => ({
    files: plugin(`{ text: "", details: "a".repeat(33 * ${MB}) }`),
    reply: call("odd"),
    says: "over the limit of 32 MB",
  }),
  "a file to edit": () => ({
    files: { big: 65 * MB },
    reply: call("edit", { path: "big", old: "a", new: "b" }),
    says: "big is over 64 MB",
  }),
  "a file to replace": () => ({
    files: { big: 65 * MB },
    reply: call("write", { path: "big", content: "" }),
    says: "big is over 64 MB",
  }),
  "a file in one line": () => ({
    files: { line: "a".repeat(60 * MB) },
    reply: call("read", { path: "line" }),
    says: "is cut",
  }),
  "an image's bytes": () => ({
    files: { "a.png": Buffer.concat([png(8), Buffer.alloc(51 * MB)]) },
    reply: call("read", { path: "a.png" }),
    says: "50 MB",
  }),
  "an image's pixels": () => ({
    files: { "a.png": png(32_000) },
    reply: call("read", { path: "a.png" }),
    says: "too large to decode",
  }),
  "matches of a search": () => ({
    files: { log: "hit\n".repeat(MB) },
    reply: call("grep", { pattern: "hit" }),
    says: "Narrow",
  }),
  "a glob pattern": () => ({ reply: call("glob", { pattern: "*".repeat(1001) }), says: "<=1000" }),
  "a memory note": () => ({ reply: call("memory", { name: "a", text: "a".repeat(32_001) }), says: "<=32000" }),
  "a to-do list": () => ({
    reply: call("todo", { items: times(101, () => ({ text: "a", status: "pending" })) }),
    says: "<=100",
  }),
  "a workflow script": () => ({ reply: call("workflow", { script: ";".repeat(MB + 1) }), says: "<=1048576" }),
  "a workflow's calls": () => ({
    reply: call("workflow", { script: 'await Promise.all(Array(10001).fill({ path: "kept" }).map(tools.read));' }),
    says: "at most 10000 calls",
  }),
  "a workflow's arguments": () => ({
    reply: call("workflow", { script: `await tools.write({ path: "kept", content: "a".repeat(${17 * MB}) });` }),
    says: "over 16 MB",
  }),
  terminals: () => ({
    reply: { calls: times(17, (n) => call("terminal", { name: `t${n}`, command: "cat", timeout: 0 }).calls[0]) },
    says: "16 terminals are open",
  }),
  "a deep command line": () => ({
    reply: bash(`${"$(".repeat(20_000)}rm kept${")".repeat(20_000)}`),
    files: { "~/.config/sworn/config.jsonc": '{"permissions":{"deny":["bash(rm *)"]}}' },
    says: "Denied",
  }),

  "a settings file": () => ({ files: { ".sworn/config.jsonc": 17 * MB }, code: 2, says: "not a file of up to 16 MB" }),
  "deep settings": () => ({
    files: { ".sworn/config.jsonc": `{"outputSchema":{"a":${nested(2000)}}}` },
    code: 2,
    says: "nested over 200",
  }),
  "deep servers": () => ({
    files: { "~/.config/sworn/mcp.json": `{"mcpServers":${nested(MB)}}` },
    says: "nested over 200",
  }),
  "a deep schema": () => ({
    files: { s: `{"enum":${nested(MB)}}` },
    args: ["--output-schema", "s"],
    code: 2,
    says: "nested over 200",
  }),
  "an instructions file": () => ({ files: { "AGENTS.md": 17 * MB }, says: "over the limit of 16 MB" }),
  "a skill's size": () => ({ files: { ".sworn/skills/a/SKILL.md": 2 * MB }, says: "over the limit of 1 MB" }),
  "deep front matter": () => ({
    files: { ".sworn/skills/a/SKILL.md": `---\nhint:\n ${nested(100_000)}\n---\nA` },
    says: "over 500 items or levels",
  }),
  "a deep list in front matter": () => ({
    files: { ".sworn/skills/a/SKILL.md": `---\nhint:\n ${"- ".repeat(100_000)}\n---\nA` },
    says: "over 500 items or levels",
  }),
  "files of skills": () => ({
    files: Object.fromEntries(times(5001, (n) => [`.sworn/skills/${n}`, ""])),
    says: "over 5000 files of skills",
  }),

  "a session to import": () => ({
    files: { s: 257 * MB },
    command: ["import", "s"],
    code: 1,
    says: "over the limit of 256 MB",
  }),
  "a deep session to import": () => ({
    files: { s: `{"type":${nested(MB)}}\n` },
    command: ["import", "s"],
    code: 1,
    says: "does not start with the header",
  }),
  "a file of tasks": () => ({
    files: { t: 257 * MB },
    command: ["batch", "t"],
    code: 2,
    says: "over the limit of 256 MB",
  }),
  "a deep task": () => ({
    files: { t: `{"prompt":"a","outputSchema":{"a":${nested(50_000)}}}\n` },
    command: ["batch", "t"],
    code: 2,
    says: "line 1",
  }),
  "a trust file": () => ({
    files: { t: 2 * MB },
    command: ["verify", "kept", "--trust", "t"],
    code: 2,
    says: "over 1 MB",
  }),
  "a deep trust file": () => ({
    files: { t: nested(400_000) },
    command: ["verify", "kept", "--trust", "t"],
    code: 2,
    says: "nested",
  }),
  "a bundle": () => ({ files: { "b.sworn": 2049 * MB }, command: ["verify", "b.sworn"], code: 2, says: "2 GiB" }),
};

passEach(ROWS);
