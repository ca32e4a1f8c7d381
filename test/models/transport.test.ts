import { expect, onTestFinished, test, vi } from "vitest";
import { attempt } from "../../src/plugin/exchange.ts";
import { framesFor, type Script, scriptedModel } from "../../src/testing/index.ts";
import { codecFor } from "../../src/wire/index.ts";
import { call, scratch } from "../support/index.ts";
import { routeFor } from "../wire/support.ts";
import { listen } from "./support.ts";

const codec = await codecFor("chat");
const whole = await framesFor("chat", { text: "Hello" });
const sendTo = async (baseUrl: string, more = {}): Promise<any> =>
  (await attempt({ route: routeFor("chat", { baseUrl }), codec, body: [Buffer.from("{}")], ...more })).body;

async function send(script: Script, more = {}) {
  const model = await scriptedModel(script);
  onTestFinished(model.close);
  return sendTo(model.url, more);
}

test("a server that sends no headers, or stops in mid-stream, meets a deadline", async () => {
  expect(await send([{ hang: "headers" }], { headerTimeoutMs: 50 })).toMatchObject({ code: "timeout" });
  const stalled = await send([{ frames: whole.slice(0, 1), hang: true }], { idleTimeoutMs: 50 });
  expect(stalled).toMatchObject({ code: "timeout", accepted: true, message: expect.stringContaining("sent nothing") });
});

test("a whole reply does not wait for the server to hang up", async () => {
  expect(await send([{ frames: whole, hang: true }])).toMatchObject({ stop: "end" });
});

test("a refused connection names its cause and costs nothing; a reset may cost", async () => {
  const { server, url } = await listen(() => {});
  await new Promise((closed) => server.close(closed));
  expect(await sendTo(url)).toMatchObject({
    code: "network",
    accepted: false,
    message: expect.stringContaining("ECONNREFUSED"),
  });
  expect(await send([{ text: "Hel", cutAfter: 1 }])).toMatchObject({ code: "network", accepted: true });
});

test("a cancel keeps the text that had come", async () => {
  const stop = new AbortController();
  const failure = await send([{ frames: whole.slice(0, 1), hang: true }], {
    signal: stop.signal,
    onDelta: () => stop.abort(),
  });
  expect(failure).toMatchObject({ code: "cancelled", accepted: true, partial: "Hello" });
  expect(await send([], { signal: stop.signal })).toMatchObject({ code: "cancelled", accepted: false });
});

test("a redirect is not followed", async () => {
  const other = await scriptedModel();
  onTestFinished(other.close);
  const failure = await send([{ status: 307, headers: { location: `${other.url}/chat/completions` } }]);
  expect([failure.code, other.requests]).toEqual(["bad_request", []]);
});

test("one connection serves a whole session, and does not keep the command alive", async () => {
  const { server, url } = await listen((request, response) =>
    request.resume().on("end", () => response.end(whole.join(""))),
  );
  server.keepAliveTimeout = 600_000;
  let connections = 0;
  server.on("connection", () => connections++);
  const box = scratch();
  const settings = { baseUrl: url, model: "m", contextWindow: 99_000 };
  const session = await box.start(settings);
  for (const text of ["a", "b", "c"]) await session.send(text);
  expect(connections).toBe(1);
  expect(await box.sworn(["run", "--base-url", url, "--model", "m", "Hi"])).toMatchObject({
    code: 0,
    stdout: "Hello\n",
  });
});

test("proxies: plain HTTP is forwarded, HTTPS is tunnelled with no key in the clear, and loopback goes direct", async () => {
  const seen: any[] = [];
  const proxy = await listen((request, response) => {
    seen.push([request.url, request.headers["proxy-authorization"]]);
    response.end(whole.join(""));
  });
  proxy.server.on("connect", (request, socket) => {
    seen.push([request.url, request.headers.authorization]);
    socket.end("HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n");
  });
  for (const name of ["http_proxy", "https_proxy", "npm_config_http_proxy", "npm_config_https_proxy"]) {
    vi.stubEnv(name, proxy.url.replace("//", "//me:p%40ss@"));
  }
  for (const name of ["no_proxy", "NO_PROXY", "npm_config_no_proxy"]) vi.stubEnv(name, "");
  onTestFinished(() => void vi.unstubAllEnvs());

  expect(await sendTo("http://model.invalid/v1")).toMatchObject({ stop: "end" });
  expect(await sendTo("https://model.invalid/v1", { headers: { authorization: "key" } })).toMatchObject({
    status: 407,
  });
  expect(await send(["Direct"])).toMatchObject({ stop: "end" });
  expect(seen).toEqual([
    ["http://model.invalid/v1/chat/completions", `Basic ${btoa("me:p@ss")}`],
    ["model.invalid:443", undefined],
  ]);
});

test("a failed attempt is retried, and is no part of the next request", async () => {
  const box = scratch();
  const model = await box.model([{ text: "Half a thou", cutAfter: 1 }, "Whole"]);
  expect(await box.agent().run("Hi")).toMatchObject({ reason: "done", text: "Whole" });
  expect(model.requests[1].raw).toEqual(model.requests[0].raw);
});

test.each([
  ['{"path":"made","content":"\\usepackage"}', "end"],
  ['{"path":"made","content":"cut', "length"],
] as const)("the arguments %s run nothing, and go back as none", async (args, stop) => {
  const box = scratch();
  const model = await box.model([{ ...call("write", args), stop }]);
  await box.agent({ api: "messages" }).run("Write");
  expect(() => box.read("made")).toThrow();
  const [, asked, answered] = model.requests[1].body.messages;
  expect([asked.content[0].input, answered.content[0].is_error]).toEqual([{}, true]);
});

test("a refused output cap is lowered, and nothing is compacted", async () => {
  const box = scratch();
  const message = "input length and `max_tokens` exceed context limit: 9000 + 16384 > 20000";
  const model = await box.model([{ status: 400, json: { error: { type: "invalid_request_error", message } } }]);
  expect(await box.agent({ api: "messages" }).run("Hi")).toMatchObject({ reason: "done" });
  const [first, second] = model.requests.map(({ body }) => body);
  expect(second).toEqual({ ...first, max_tokens: first.max_tokens / 2 });
});

test("a refused image gives way to a placeholder", async () => {
  const box = scratch();
  const refusal = {
    status: 400,
    json: { error: { message: "At least one of the image dimensions exceed max allowed size: 8000 pixels" } },
  };
  const model = await box.model(({ raw }) => (raw.includes("image_url") ? refusal : "Fine"));
  const session = await box.start();
  const image = { ...(await session.blobs.put(Buffer.from("junk"))), mediaType: "image/png" };
  expect(await session.send("Look", { images: [image] })).toMatchObject({ reason: "done" });
  expect(model.requests[1].raw.toString()).toContain("An image was removed");
});

test("a connection to llama.cpp, which closes it unannounced after a stream, is not used again", async () => {
  const sockets = new Set();
  const { url } = await listen((request, response) => {
    sockets.add(request.socket);
    request.resume().on("end", () => response.setHeader("server", "llama.cpp").end(whole.join("")));
  });
  for (let n = 0; n < 3; n++) {
    expect(await sendTo(url)).toMatchObject({ stop: "end" });
    await new Promise(setImmediate);
  }
  expect(sockets.size).toBe(3);
});
