// Times the building of requests and the decoding of streams, each beside the plain way of doing it.
// Build first: npm run build && node bench/models.mjs
import { createHash } from "node:crypto";
import { codecFor, primitives, Renderer } from "../dist/lib/plugin.js";
import { framesFor } from "../dist/lib/testing.js";

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
async function timed(job) {
  const began = performance.now();
  await job();
  return performance.now() - began;
}
const repeated = async (job) => median([await timed(job), await timed(job), await timed(job)]);
const output = (n) => `line ${n} of a file, with "quotes" and a tab\t in it, and more text\n`.repeat(32);

async function measure(api, steps) {
  const route = { provider: "custom", model: "m", api, baseUrl: "http://localhost", contextWindow: 1e9, quirks: {} };
  const tools = [{ name: "read", description: "Reads.", parameters: { type: "object" } }];
  const lane = {
    route,
    setup: { seq: 0, body: { sections: [], tools } },
    context: [{ type: "user", seq: 1, text: "Go" }],
  };
  const request = async (renderer) => (await renderer.render(lane)).digest("salt");
  const live = new Renderer({ primitives });
  const times = [];
  for (let seq = 2; seq < steps + 2; seq++) {
    const parts = [{ type: "call", id: `call_${seq}`, name: "read", args: `{"path":"f${seq}"}` }];
    lane.context.push(
      { type: "reply", seq, parts, route, setup: 0 },
      { type: "result", seq, call: `${seq}.0`, status: "ok", text: output(seq) },
    );
    times.push(await timed(() => request(live)));
  }
  const body = JSON.parse(Buffer.concat((await live.render(lane)).body));
  const whole = await repeated(() => createHash("sha256").update(JSON.stringify(body)).digest());
  const resume = await repeated(() => request(new Renderer({ primitives })));

  const short = await framesFor(api, { text: "word " });
  const frames = short.flatMap((frame) =>
    Buffer.from(frame).includes('"word "') && !/done|completed/.test(frame)
      ? Array(steps * 10).fill(Buffer.from(frame))
      : Buffer.from(frame),
  );
  const codec = await codecFor(api);
  const decode = await repeated(() => {
    const decoder = codec.decoder();
    for (const frame of frames) decoder.push(frame);
    if (decoder.end().kind !== "reply") throw new Error(`${api} did not decode`);
  });
  const round = (value) => +value.toFixed(3);
  return {
    "early step ms": round(median(times.slice(50, 100))),
    "late step ms": round(median(times.slice(-50))),
    "whole body ms": round(whole),
    "resume ms": round(resume),
    "resume / whole": round(resume / whole),
    "µs per delta": round((decode * 1000) / frames.length),
  };
}

const rows = {};
for (const api of ["chat", "responses", "messages", "gemini", "converse"]) {
  for (const steps of [1_000, 10_000]) rows[`${api}, ${steps} steps`] = await measure(api, steps);
}
console.table(rows);
