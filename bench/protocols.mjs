// Milliseconds for a step over each protocol and over HTTPS, and for a reply streamed one token a frame.
// Build first. The certificate is made with openssl.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { framesFor, scriptedModel } from "../dist/lib/testing.js";
import { combine, compare, newPlace, put, sworn } from "./support/command.mjs";

const PROTOCOLS = ["chat", "responses", "messages", "gemini", "converse"];
const place = newPlace();
const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(place.env.HOME, name));
const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1";
execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
for (let n = 0; n < 300; n++) put(join(place.cwd, `${n}.txt`), `Line ${n} of a small file.\n`.repeat(8));

async function behindTls(url) {
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert), noDelay: true }, (socket) =>
    pipeline(socket, connect({ host: "127.0.0.1", port: new URL(url).port, noDelay: true }), socket, () => {}),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `https://127.0.0.1:${server.address().port}/v1`;
}

async function run({ api, secure }, script, answer) {
  const model = await scriptedModel(script);
  const url = secure ? await behindTls(model.url) : model.url;
  const env = { ...place.env, SWORN_API_KEY: "a-key-for-loopback", ...(secure && { NODE_EXTRA_CA_CERTS: cert }) };
  const flags = ["--base-url", url, "--api", api, "--model", "scripted", "--context-window", "10000000"];
  const cost = await sworn({ ...place, env }, "run", ...flags, "go").finally(model.close);
  if (cost.output.trim() !== answer.trim()) throw new Error(`Over ${api}, the answer was not the one sent.`);
  return cost;
}

function reading(way, steps) {
  const read = (n) => ({ text: "Reading.", calls: [{ name: "read", args: { path: `${n}.txt` } }] });
  return run(way, ({ n }) => (n < steps ? read(n) : "Done."), "Done.");
}

/** The frames of a one-token answer, with the first that holds the token repeated. */
async function streaming(way, tokens) {
  const token = " word";
  const one = await framesFor(way.api, { text: token, usage: { input: 1000, output: tokens } });
  const at = one.findIndex((frame) => Buffer.from(frame).includes(token));
  const whole = await framesFor(way.api, { text: token.repeat(tokens), usage: { input: 1000, output: tokens } });
  const frames = whole.toSpliced(at, 1, ...Array(tokens).fill(one[at]));
  return run(way, [{ frames }], token.repeat(tokens));
}

const ways = Object.fromEntries(PROTOCOLS.map((api) => [api, { api }]));
ways["chat over HTTPS"] = { api: "chat", secure: true };
const bare = {};
for (const [name, way] of Object.entries(ways)) {
  const runs = [await reading(way, 0), await reading(way, 0), await reading(way, 0)];
  bare[name] = combine(runs, (values) => Math.round(Math.min(...values)));
}

/** What a job adds to a run of one short reply, divided into `parts`. */
async function added(job, size, parts) {
  const rows = {};
  for (const [name, way] of Object.entries(ways))
    rows[name] = combine([await job(way, size), bare[name]], ([whole, start]) => (whole - start) / parts);
  return rows;
}

console.log("A run of one short reply");
console.table(bare);
await compare("A step, in a run of this many", 30, (steps) => added(reading, steps, steps));
await compare("1,000 frames, in a reply of this many", 3000, (tokens) => added(streaming, tokens, tokens / 1000));
