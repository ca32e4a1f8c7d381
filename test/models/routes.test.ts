import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { settingsSchema } from "../../src/settings/schema.ts";
import { codecFor } from "../../src/wire/index.ts";
import { bodies, call, scratch } from "../support/index.ts";
import { laneWith, renderer, user } from "../wire/support.ts";
import { jsonServer, routeWith } from "./support.ts";

const data = (name: string) =>
  JSON.parse(readFileSync(new URL(`../../src/plugins/models/${name}`, import.meta.url), "utf8"));
const KEY = "sk-test-0123456789abcdefghij";

describe("choosing a model", () => {
  test("with nothing set, the error says how to connect one", async () => {
    await expect(routeWith({})).rejects.toMatchObject({ code: "settings", message: /ANTHROPIC_API_KEY.*--base-url/ });
  });

  test.each(Object.entries<any>(data("providers.json")).filter(([, row]) => row.default))(
    "the key of %s alone picks a priced model of its own",
    async (id, row) => {
      const route = await routeWith({}, { [row.key]: KEY });
      expect(route).toMatchObject({ provider: id, model: row.default, baseUrl: row.baseUrl });
      expect(route.price?.output).toBeGreaterThan(0);
      expect(JSON.stringify(route)).not.toContain(KEY);
    },
  );

  test.each([
    [{ model: "anthropic/x" }, { OPENAI_API_KEY: KEY }, "No key for anthropic. Set ANTHROPIC_API_KEY"],
    [{}, { ANTHROPIC_API_KEY: "", OPENAI_API_KEY: KEY }, "ANTHROPIC_API_KEY is empty"],
    [{ model: "openai/x" }, { OPENAI_API_KEY: `${KEY}\nmore` }, "OPENAI_API_KEY holds a character"],
    [{ model: "antropic/claude" }, { ANTHROPIC_API_KEY: KEY }, 'has the model "antropic/claude"'],
    [{ model: "m", baseUrl: "localhost:8000" }, {}, "is not a base URL"],
    [{ model: "m", baseUrl: "http://a:b@127.0.0.1:1" }, {}, "no password"],
    [{ model: "openai/x", effort: "huge" }, { OPENAI_API_KEY: KEY }, '"huge" is not an effort'],
    [{ model: "openai/x", price: "-1,2" }, { OPENAI_API_KEY: KEY }, "is not a price"],
    [{ model: "openai/x", api: "chat" }, { OPENAI_API_KEY: KEY, SWORN_CONTEXT_WINDOW: "32k" }, "SWORN_CONTEXT_WINDOW"],
    [{ model: "m", baseUrl: "http://127.0.0.1:1", api: "soap" }, {}, 'no wire protocol "soap"'],
    [{ model: "azure/x" }, { AZURE_OPENAI_API_KEY: KEY }, "needs AZURE_OPENAI_ENDPOINT"],
    [{ model: "bedrock/x" }, { AWS_REGION: "example.test/" }, "AWS_REGION may hold only"],
  ])("%j with %j is refused", async (settings, env, message) => {
    await expect(routeWith(settings, env)).rejects.toThrow(message);
  });

  test.each([
    [
      "claude-haiku-4-5:low",
      { provider: "anthropic", model: "claude-haiku-4-5", effort: "low", contextWindow: 200_000 },
    ],
    ["anthropic/claude-sonnet-5-6:off", { effort: "low" }],
    ["anthropic/claude-haiku-4-5:max", { effort: "high" }],
    ["openai/gpt-4.1:high", { effort: undefined, quirks: { body: { include: null } } }],
    ["openai/not-out-yet", { price: undefined, contextWindow: 128_000 }],
    [
      "bedrock/amazon.nova-2-lite-v1:0",
      { model: "amazon.nova-2-lite-v1:0", baseUrl: "https://bedrock-runtime.eu-west-1.amazonaws.com" },
    ],
    [
      "vertex/gemini-3.5-flash",
      { baseUrl: "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/google" },
    ],
  ])("%s", async (model, expected) => {
    const env = {
      ANTHROPIC_API_KEY: KEY,
      OPENAI_API_KEY: KEY,
      AWS_REGION: "eu-west-1",
      GOOGLE_CLOUD_PROJECT: "p",
      GOOGLE_CLOUD_LOCATION: "global",
    };
    expect(await routeWith({ model }, env)).toMatchObject(expected);
  });

  test("the hourly cache rate is priced only where that cache is asked for", async () => {
    const [model, env] = ["anthropic/claude-haiku-4-5", { ANTHROPIC_API_KEY: KEY }];
    expect((await routeWith({ model }, env)).price?.cacheWriteHour).toBeUndefined();
    const hourly = await routeWith({ model, providers: { anthropic: { quirks: { cache: "hour" } } } }, env);
    expect(hourly.price).toMatchObject({ input: 1e6, cacheWriteHour: 2e6 });
  });
});

test("every built-in row is sound: a source, known quirks and traits, and no placeholder price", () => {
  const [providers, traits] = [data("providers.json"), data("traits.json")];
  for (const { source, quirks } of [
    ...Object.values<any>(providers),
    ...Object.values(traits),
    ...data("profiles.json"),
  ]) {
    expect(source).toBeTruthy();
    settingsSchema.parse({ providers: { x: { quirks } } });
  }
  for (const id of Object.keys(providers).filter((id) => !providers[id].local && !providers[id].catalogue)) {
    const faulty = Object.entries<any>(data(`catalogue/${id}.generated.json`).models).filter(([name, row]) => {
      const rates = row.price ? [row.price, ...(row.price.tiers ?? [])] : [];
      const priced = rates.every(({ input, output }) => name.endsWith(":free") || (input > 0 && output > 0));
      return !priced || !(row.contextWindow > 0) || row.traits?.some((trait: string) => !traits[trait]);
    });
    expect(faulty).toEqual([]);
  }
});

describe("servers that describe themselves", () => {
  const listed = (more = {}) => ({ "/v1/models": { data: [{ id: "m:7b", ...more }] } });

  test.each([
    ["vllm", listed({ max_model_len: 8192 })],
    ["ollama", { ...listed(), "/api/ps": { models: [{ name: "m:7b", context_length: 8192 }] } }],
    [
      "llamacpp",
      { ...listed({ meta: { n_ctx_train: 1e6 } }), "/props": { default_generation_settings: { n_ctx: 8192 } } },
    ],
    [
      "lmstudio",
      {
        ...listed(),
        "/api/v0/models": { data: [{ id: "m:7b", max_context_length: 1e6, loaded_context_length: 8192 }] },
      },
    ],
  ])("%s gives its only model and its real window", async (id, pages) => {
    const { url } = await jsonServer(pages);
    const route = await routeWith({ model: id, providers: { [id]: { baseUrl: `${url}/v1` } } });
    expect(route).toMatchObject({ model: "m:7b", contextWindow: 8192 });
  });

  test("OLLAMA_HOST may be a bare host and port", async () => {
    const { url } = await jsonServer(listed());
    expect((await routeWith({ model: "ollama/m:7b" }, { OLLAMA_HOST: url.slice(7) })).baseUrl).toBe(`${url}/v1`);
  });

  test("a server is asked nothing when the window is given, and may answer nonsense when it is not", async () => {
    const { url, seen } = await jsonServer({ "/v1/models": { data: [null, 7] } });
    const settings = { baseUrl: `${url}/v1/chat/completions`, model: "openai/gpt-oss" };
    const route = await routeWith(settings, { SWORN_CONTEXT_WINDOW: "9000" });
    expect(route).toMatchObject({
      provider: "custom",
      model: "openai/gpt-oss",
      contextWindow: 9000,
      baseUrl: `${url}/v1`,
    });
    expect(seen).toEqual([]);
    expect((await routeWith(settings)).contextWindow).toBe(128_000);
  });
});

describe("in a session", () => {
  test("an endpoint, a quirk and a profile come from settings alone", async () => {
    const box = scratch();
    const model = await box.model(["Hello"]);
    const acme = {
      baseUrl: model.url,
      key: "ACME_KEY",
      headers: { "X-Team": "$TEAM" },
      quirks: { outputLimitField: "cap" },
      models: { big: { maxOutput: 999, price: "1,2" } },
    };
    const modelProfiles = [
      { match: "acme/B*", prompt: "Speak softly.", quirks: { body: { seed: 7, stream_options: null } } },
    ];
    box.write("~/.config/sworn/config.jsonc", JSON.stringify({ providers: { acme }, modelProfiles }));
    Object.assign(box.env, { ACME_KEY: KEY, TEAM: "blue" });
    const session = await box.start({ baseUrl: undefined, model: "acme/big:high" });
    await session.send("Hi");
    const [{ body, headers }] = model.requests as any;
    expect(headers).toMatchObject({ authorization: `Bearer ${KEY}`, "x-team": "blue" });
    expect(body).toMatchObject({ model: "big", cap: 999, seed: 7, reasoning_effort: "high" });
    expect(body).not.toHaveProperty("stream_options");
    expect(body.messages[0].content).toContain("Speak softly.");
    expect(session.state.ledger.spent).toBeGreaterThan(0n);
  });

  test("the provider changes in mid-session, through every protocol, and the last choice is resumed", async () => {
    const box = scratch({ "a.txt": "alpha\n" });
    const model = await box.model(({ n }) =>
      n % 2 ? "Read." : { reasoning: "Private.", ...call("read", { path: "a.txt" }) },
    );
    const apis = ["chat", "messages", "gemini", "responses", "converse"];
    const settings = {
      baseUrl: undefined,
      providers: Object.fromEntries(apis.map((api) => [api, { api, baseUrl: model.url }])),
    };
    const session = await box.start({ ...settings, model: "chat/m" });
    for (const [turn, api] of apis.entries()) {
      await session.command(`/model ${api}/m`);
      expect(await session.send("Read it")).toMatchObject({ reason: "done" });
      const [first, second] = model.requests.slice(-2);
      expect([second.protocol, second.results.length]).toEqual([api, turn + 1]);
      expect(first.raw.toString()).not.toContain("Private.");
    }
    expect(await session.command("/effort low")).toBe("The effort is low.");
    await session.close();
    const resumed = await box.open({ ...settings, model: undefined });
    expect(await resumed.main.chosenRoute()).toMatchObject({ provider: "converse", effort: "low" });
  });

  test("a resumed session keeps its server, protocol, window and price", async () => {
    const box = scratch();
    await box.model([]);
    const session = await box.start({ api: "messages", contextWindow: 50_000, price: "3,15" });
    await session.send("Hi");
    await session.close();
    const resumed = await box.open({ baseUrl: undefined, model: undefined });
    await resumed.send("Again");
    expect(bodies(resumed, "route")).toHaveLength(1);
  });

  test("a prompt that the server cut in silence is warned of, once", async () => {
    const box = scratch();
    await box.model(({ n, raw }) => ({ text: "Hm", usage: { input: n ? 4096 : raw.length >> 2, output: 1 } }));
    const session = await box.start();
    const notices: string[] = [];
    session.watch((update) => update.type === "notice" && update.text.includes("counted") && notices.push(update.text));
    await session.send("word ".repeat(10_000));
    expect(notices).toEqual([]);
    await session.send("And?");
    await session.send("And?");
    expect(notices).toEqual([expect.stringContaining("counted 4096 tokens")]);
  });

  test("an answer is corrected until it follows the output schema, and fails if it never does", async () => {
    const box = scratch();
    const model = await box.model(["```json\n{}\n```", '{"n":"one"}', '{"n":1}']);
    const outputSchema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
    const session = await box.start({ outputSchema });
    expect(await session.send("Count")).toMatchObject({ reason: "done", text: '{"n":1}' });
    expect(model.requests[2].body.messages.at(-1).content).toContain("#/n");
    expect(await session.send("Again")).toMatchObject({ reason: "check_failed" });
    expect(model.requests).toHaveLength(7);
  });
});

test("sworn models lists what a key unlocks, a server's own models, or how to start", async () => {
  const box = scratch();
  const { url } = await box.model([]);
  const [none, keyed, served] = await Promise.all([
    box.sworn(["models"]),
    box.sworn(["models"], { env: { DEEPSEEK_API_KEY: KEY } }),
    box.sworn(["models", "--base-url", url, "--json"]),
  ]);
  expect(none.stdout).toMatch(/anthropic .* ANTHROPIC_API_KEY +not set up/);
  expect(keyed.stdout).toMatch(/^deepseek\/deepseek-v4-pro +1000k +\$/m);
  expect(keyed.stdout).not.toContain("anthropic");
  expect(JSON.parse(served.stdout).choice).toBe("custom/scripted");
});

test("every catalogue model has a route, whose request has a cost that a notary can bound", async () => {
  const box = scratch();
  for (const { key } of Object.values<any>(data("providers.json"))) if (key) box.env[key] = KEY;
  Object.assign(box.env, { AZURE_OPENAI_RESOURCE_NAME: "r", GOOGLE_CLOUD_PROJECT: "p" });
  await box.agent().withSeams(async (seams) => {
    const listed = await seams.use("models").list();
    expect(listed.length).toBeGreaterThan(1000);
    const faults = [];
    for (const [n, { choice }] of listed.entries()) {
      const route = await seams.use("model").route(choice + ["", ":off", ":max"][n % 3], undefined);
      const { body } = await renderer().render(laneWith(route, [user("Hi")]), { maxOutput: route.maxOutput });
      const { unbounded, maxOutput } = (await codecFor(route.api)).inspect(Buffer.concat(body));
      if (unbounded || !maxOutput || `${route.provider}/${route.model}` !== choice) faults.push([choice, unbounded]);
    }
    expect(faults).toEqual([]);
  });
});
