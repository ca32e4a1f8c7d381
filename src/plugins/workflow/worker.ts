// A script in QuickJS, on a thread of its own so that the host stays awake and can end it at any moment.
// Only strings cross into and out of the isolate. It is built as dist/assets/workflow.cjs.
import { parentPort } from "node:worker_threads";
import build from "@jitl/quickjs-singlefile-cjs-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant } from "quickjs-emscripten-core";
import { type Delivery, MAX_CALLS, MEMORY_MB, type Opening, type Step } from "./protocol.ts";

const MAX_TEXT = 16 * 2 ** 20;
const PAGES_PER_MB = 16;

/** It evaluates to the one function that the host calls. The clock stands still and chance is seeded, for replay. */
const PRELUDE = `(() => {
  const { stringify, parse } = JSON, waiting = new Map();
  let calls = [], log = "", end, count = 0;
  const show = (value) => typeof value === "string" ? value : value instanceof Error ? String(value) : stringify(value) ?? "";
  const call = (tool, args = {}) => new Promise((resolve, reject) => {
    if (count === ${MAX_CALLS}) throw new RangeError("A workflow makes at most ${MAX_CALLS} calls.");
    calls.push({ n: count, tool, args: parse(stringify(args)) });
    waiting.set(count++, { tool, resolve, reject });
  });
  const print = (...values) => { log += values.map(show).join(" ") + "\\n"; };
  globalThis.console = { log: print, info: print, warn: print, error: print };
  globalThis.tools = new Proxy({}, { get: (_, tool) => tool === "then" ? undefined : (args) => call(String(tool), args) });
  globalThis.agent = (task, options) => call("agent", typeof task === "string" ? { ...options, task } : task);

  function open({ script, seed, now }) {
    Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    Date.now = () => now;
    globalThis.Date = new Proxy(Date, {
      construct: (Real, args) => new Real(...(args.length ? args : [now])),
      apply: (Real) => String(new Real(now)),
    });
    const where = (error) => /<input>:(\\d+)/.exec(error?.stack)?.[1];
    (async () => show(await (0, eval)("(async () => {" + script + "\\n})")()))().then(
      (text) => { end = { ok: true, text }; },
      (error) => { end = { ok: false, text: show(error ?? "out of memory") + (where(error) ? " (line " + where(error) + ")" : "") }; },
    );
  }
  function deliver({ n, status, text }) {
    const { tool, resolve, reject } = waiting.get(n);
    waiting.delete(n);
    if (status === "ok") resolve(text);
    else reject(Object.assign(new Error(tool + " (call " + (n + 1) + "): " + text), { status, text, stack: "" }));
  }
  return (json) => {
    const message = parse(json);
    if (message) return void ("script" in message ? open(message) : deliver(message));
    const step = stringify({ calls, log, end });
    calls = [];
    log = "";
    return step;
  };
})()`;

async function start() {
  // QuickJS cannot count its own allocations in WebAssembly, so the limit is on the memory as a whole.
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: MEMORY_MB * PAGES_PER_MB });
  const quickjs = await newQuickJSWASMModuleFromVariant(newVariant(build.default, { wasmMemory }));
  const runtime = quickjs.newRuntime({ maxStackSizeBytes: 512 * 1024 });
  const context = runtime.newContext();
  const door = context.unwrapResult(context.evalCode(PRELUDE, "prelude"));
  const send = (message: unknown) =>
    context
      .newString(JSON.stringify(message))
      .consume((json) => context.unwrapResult(context.callFunction(door, context.undefined, json)))
      .consume((answer) => context.getString(answer));

  function step(message: Opening | Delivery): Step {
    send(message);
    context.unwrapResult(runtime.executePendingJobs());
    const json = send(null);
    if (json.length > MAX_TEXT) throw new Error("it gave over 16 MB of arguments or output at once");
    return JSON.parse(json);
  }
  parentPort?.on("message", (message) => parentPort?.postMessage(step(message)));
  parentPort?.postMessage("ready");
}

void start();
