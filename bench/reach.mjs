// What the terminal, language servers and fetch cost. Build first. Put language servers on the PATH to time them too.
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent } from "../dist/lib/index.js";

const top = realpathSync(mkdtempSync(join(tmpdir(), "sworn-bench-")));
const cwd = join(top, "project");
mkdirSync(cwd);
const paragraph = '<h2>Title</h2><p>Some <b>words</b> and <a href="/next">a link</a>.</p><ul><li>One<li>Two</ul>\n';
const server = createServer(({ url }, response) =>
  response.setHeader("content-type", "text/html").end(paragraph.repeat(Number(url.slice(1)) / paragraph.length)),
);
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const host = `127.0.0.1:${server.address().port}`;
const env = { PATH: process.env.PATH, HOME: top };
const start = (more) => createAgent({ cwd, env, allowNetwork: true, privateHosts: [host], ...more }).start();
const [session, bare] = [await start(), await start({ without: ["lsp"] })];

const rows = {};
async function time(name, count, { main }, tool, args) {
  const times = [];
  for (let at = 0; at <= count; at++) {
    const began = performance.now();
    const { status, text } = await main.call(tool, args(at));
    if (status !== "ok") throw new Error(text);
    times.push(performance.now() - began);
  }
  const round = (ms) => Number(ms.toFixed(1));
  rows[name] = { "first ms": round(times.shift()), "median ms": round(times.sort((a, b) => a - b)[count >> 1]) };
}

try {
  const code = (path) => (at) => ({ path, content: `export const n: number = ${at};\n` });
  await time("write, to warm up", 5, session, "write", code("a.txt"));
  await time("write .ts, without the lsp plugin", 40, bare, "write", code("b.ts"));
  await time("write .ts", 40, session, "write", code("c.ts"));
  await time("terminal: a line to a REPL", 20, session, "terminal", (at) =>
    at ? { text: `${at} + 1000`, until: String(at + 1000) } : { command: "node", until: "\n>" },
  );
  for (const kilobytes of [50, 500, 5000])
    await time(`fetch ${kilobytes} KB of HTML`, 2, session, "fetch", () => ({ url: `http://${host}/${kilobytes}000` }));
} finally {
  console.table(rows);
  await Promise.all([session.close(), bare.close()]);
  server.close();
  rmSync(top, { recursive: true, force: true });
}
