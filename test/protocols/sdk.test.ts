import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memoryStore } from "../../examples/sdk/memory-store.mjs";
import { credentialsFrom, pathsFrom, readEvents, tool, z } from "../../src/index.ts";
import { credentialsContract, modelContract, signerContract, storeContract } from "../../src/testing/index.ts";
import { bash, call, scratch } from "../support/index.ts";
import { codeBlocks, configured, install, ROOT, start } from "./support.ts";

const echo = ({ result }) => result;
const eventsOf = async (agent, kind) => readEvents((await agent.read()).bytes).filter((event) => event.kind === kind);

async function example(name, script, input = "") {
  const box = scratch({ "AGENTS.md": "Use tabs." });
  const model = await configured(box, script);
  const { child, exited } = start(box, [process.execPath, join(ROOT, "examples/sdk", name)]);
  child.stdin.end(input);
  const { code, stdout, stderr } = await exited;
  expect(code, stderr).toBe(0);
  return { box, model, stdout };
}

test("the tool example streams an answer made with its tool", async () => {
  expect((await example("tool.mjs", [call("weather", { city: "Lisbon" }), echo])).stdout).toBe(
    "It is 21 °C in Lisbon.",
  );
});

test("the structured example has a wrong answer corrected", async () => {
  const { stdout } = await example("structured.mjs", ['{"risk":"none"}', '{"risk":"low","reasons":["small"]}']);
  expect(stdout).toBe("low risk: small\n");
});

test.each([
  ["y\n", /was refunded/],
  ["n\n", /^Denied/],
])("the approval example obeys %j", async (typed, outcome) => {
  expect((await example("approval.mjs", [call("refund", { order: "1042" }), echo], typed)).stdout).toMatch(outcome);
});

test("the store example keeps its session out of the files, and it verifies", async () => {
  const { box, model, stdout } = await example("store.mjs", ["OK", "7"]);
  expect(stdout).toBe("7\nintegrity: verified\n");
  expect(String(model.requests[1].raw)).toContain("Remember the number");
  expect(existsSync(box.path("~/.local/share/sworn/sessions"))).toBe(false);
});

test("the support example has one tool and nothing of the project", async () => {
  const { model, stdout } = await example("support.mjs", [call("order", { number: "1042" }), echo, bash("ls"), echo]);
  expect(stdout).toMatch(/^shipped on Monday\n/);
  expect(stdout).not.toContain("AGENTS.md");
  expect(model.requests[0].tools).toEqual(["order"]);
  expect(String(model.requests[0].raw)).not.toMatch(/coding|Use tabs/);
});

test("each code block of the manual runs", async () => {
  const box = scratch();
  install(box);
  await configured(box, ({ body, raw, tools, result }) => {
    if (String(raw).includes("JSON alone")) return '{"risk":"low","reasons":[]}';
    const [own] = ["weather"].filter((name) => tools.includes(name));
    return own && body.messages.at(-1).role === "user" ? call(own, { city: "Lisbon" }) : (result ?? "Hello");
  });
  const printed = [];
  for (const [at, code] of codeBlocks("sdk.md", "js").entries()) {
    box.write(`${at}.mjs`, code);
    const ran = await start(box, [process.execPath, `${at}.mjs`]).exited;
    expect(ran.code, code + ran.stdout + ran.stderr).toBe(0);
    printed.push(ran.stdout);
  }
  expect(printed.slice(0, 3)).toEqual(["It is 21 °C in Lisbon.\n", "low\n", "Hello\ndone\n"]);
});

test("output is parsed by its schema, and a turn without one throws", async () => {
  const box = scratch();
  await box.model(['{"n":"4"}', '{"n":"x"}', { status: 401 }]);
  const output = z.object({ n: z.string().transform(Number).refine(Number.isFinite, "not a number") });
  expect((await box.agent().run("go", { output })).output).toEqual({ n: 4 });
  await expect(box.agent().run("go", { output })).rejects.toThrow(/no valid output.*not a number/s);
  await expect(box.agent().run("go", { output })).rejects.toThrow(/ended as failed/);
});

test("only true approves, a callback that throws refuses, and ask answers the model", async () => {
  const box = scratch();
  const pay = tool({ name: "pay", description: "Pay.", input: z.object({}), run: () => "paid" });
  await box.model(
    ({ result, raw }) =>
      result ??
      call(
        String(raw).includes("ask me") ? "ask" : "pay",
        String(raw).includes("ask me") ? { question: "Which?" } : {},
      ),
  );
  const run = (approve) => box.agent({ tools: [pay], permissions: { ask: ["pay"] }, approve }).run("go");
  for (const approve of [() => "no", () => undefined, () => Promise.reject(new Error("down"))])
    expect((await run(approve)).text).toMatch(/^Denied/);
  expect((await run(() => ({ allow: true, by: "ada" }))).text).toBe("paid");
  expect((await eventsOf(box.agent(), "answer"))[0].body).toMatchObject({ by: "ada" });
  expect((await box.agent({ ask: () => "blue" }).run("ask me")).text).toContain("blue");
});

test("a signal cancels a run, and so does leaving a stream, which frees the session", async () => {
  const box = scratch();
  const stop = new AbortController();
  await box.model(() => {
    stop.abort();
    return { hang: true };
  });
  const agent = box.agent();
  expect((await agent.run("go", { signal: stop.signal })).reason).toBe("cancelled");
  for await (const update of agent.stream("go")) if (update.type === "event" && update.event.kind === "request") break;
  expect((await box.open()).main.state.ended?.reason).toBe("cancelled");
  await expect(agent.stream(" ").next()).rejects.toThrow("empty");
});

for (const { name, run } of storeContract) test(`the example's store: ${name}`, () => run(memoryStore(scratch().root)));

for (const { name, run } of signerContract)
  test(`the signer: ${name}`, () =>
    scratch()
      .agent()
      .withSeams((seams) => run(seams.use("signer"))));

for (const { name, run } of credentialsContract)
  test(`the credentials: ${name}`, () => run((keys) => credentialsFrom(keys, pathsFrom(scratch().env))));

for (const { name, run } of modelContract)
  test.each(["chat", "messages"])(`the model, by %s: ${name}`, (api) =>
    run((baseUrl, job) =>
      scratch()
        .agent({ baseUrl, api, model: "scripted" })
        .withSeams((seams) => job(seams.use("model"))),
    ),
  );

test("the contracts fail a part that breaks them", async () => {
  const agent = scratch().agent({ baseUrl: "http://127.0.0.1:1", model: "m" });
  const { key } = await agent.withSeams(async (seams) => seams.use("signer"));
  await expect(signerContract[1].run({ key, sign: () => new Uint8Array(64) })).rejects.toThrow("does not verify");
  const leaky = (keys) => ({ get: (name) => keys[name], secrets: () => [], environment: () => keys });
  await expect(credentialsContract[3].run(leaky)).rejects.toThrow("holds it");
  const twice = (model) => ({ ...model, send: (sent) => model.send(sent).then(() => model.send(sent)) });
  await expect(
    modelContract[0].run((baseUrl, job) =>
      agent.with({ baseUrl }).withSeams((seams) => job(twice(seams.use("model")))),
    ),
  ).rejects.toThrow("deep-equal");
});

test("a plain run loads no protocol and no telemetry, by the command or the library", async () => {
  const box = scratch();
  install(box);
  await configured(box, () => "Hi");
  box.write("program.mjs", 'await (await import("sworn-harness")).createAgent().run("go");');
  for (const [name, args] of [
    ["cli", [join(ROOT, "dist/sworn.cjs"), "run", "go"]],
    ["lib", ["program.mjs"]],
  ] as const) {
    const folder = join(box.root, name);
    expect((await start(box, [process.execPath, ...args], { NODE_V8_COVERAGE: folder }).exited).code).toBe(0);
    const urls = readdirSync(folder).flatMap((file) =>
      JSON.parse(readFileSync(join(folder, file), "utf8")).result.map(({ url }) => url),
    );
    const own = urls
      .filter((url) => url.includes(`/dist/${name}/`))
      .map((url) => readFileSync(url.replace("file://", ""), "utf8"));
    expect(own.length).toBeGreaterThan(0);
    expect(own.filter((text) => /session\/prompt|TASK_STATE_|gen_ai\.|\$\/cancelRequest/.test(text)).length).toBe(0);
    expect(urls.filter((url) => url.includes("@opentelemetry"))).toEqual([]);
  }
});
