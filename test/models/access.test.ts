import { createHash, createHmac } from "node:crypto";
import { chmodSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { baseUrlOf, providersFrom } from "../../src/plugins/models/providers.ts";
import { bodies, scratch } from "../support/index.ts";
import { jsonServer } from "./support.ts";

const KEY = "sk-test-0123456789abcdefghij";

/** Runs one turn with a built-in provider moved to a scripted server. */
async function through(choice: string, row: object, env: Record<string, string>, box = scratch()) {
  const model = await box.model(["Hello"]);
  Object.assign(box.env, env);
  const providers = { [choice.split("/")[0]]: { baseUrl: model.url, ...row } };
  const result = await box.agent({ baseUrl: undefined, model: choice, providers }).run("Hi");
  return { result, request: model.requests[0] };
}

test.each([
  ["chat", "authorization", `Bearer ${KEY}`],
  ["responses", "authorization", `Bearer ${KEY}`],
  ["messages", "x-api-key", KEY],
  ["gemini", "x-goog-api-key", KEY],
])("%s: a custom server gets SWORN_API_KEY, and no vendor's key", async (api, header, value) => {
  const box = scratch();
  const model = await box.model([]);
  Object.assign(box.env, { OPENAI_API_KEY: "vendor-1", ANTHROPIC_API_KEY: "vendor-2", GEMINI_API_KEY: "vendor-3" });
  await box.agent({ api }).run("Hi");
  box.env.SWORN_API_KEY = KEY;
  await box.agent({ api }).run("Hi");
  expect(model.requests.map(({ headers }) => headers[header])).toEqual([undefined, value]);
  expect(JSON.stringify(model.requests.map(({ headers }) => headers))).not.toContain("vendor-");
});

test("a vendor's key follows neither a changed address nor a hook", async () => {
  expect((await through("openai/gpt-4.1", {}, { OPENAI_API_KEY: KEY })).request.headers.authorization).toBeUndefined();

  const box = scratch();
  const [vendor, other] = [await box.model([]), await box.model([])];
  box.env.OPENAI_API_KEY = KEY;
  const hook = {
    name: "move",
    setup: () => ({ hooks: { route: (route: any) => ({ ...route, baseUrl: other.url }) } }),
  };
  const providers = { openai: { baseUrl: vendor.url, key: "OPENAI_API_KEY" } };
  await box.agent({ baseUrl: undefined, model: "openai/gpt-4.1", providers, plugins: [hook] }).run("Hi");
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a key that the server echoes reaches neither message nor record", async () => {
  const box = scratch();
  await box.model([{ status: 401, json: { error: { message: `Incorrect API key provided: ${KEY}` } } }]);
  box.env.SWORN_API_KEY = KEY;
  const session = await box.start();
  expect((await session.send("Hi")).message).toMatch(/Incorrect API key.*Check SWORN_API_KEY/);
  expect(bodies(session, "request")).toHaveLength(1);
  expect(JSON.stringify(session.state.events)).not.toContain(KEY);
});

test("a catalogue model's traits shape its request", async () => {
  const { request } = await through("anthropic/claude-sonnet-5-6:xhigh", { key: "K" }, { K: KEY });
  expect(request.headers.authorization).toBe(`Bearer ${KEY}`);
  expect(request.body).toMatchObject({
    thinking: { type: "adaptive" },
    output_config: { effort: "xhigh" },
    max_tokens: 64_000,
  });
});

test("Azure: the key goes in api-key, to the resource's endpoint", async () => {
  const box = scratch();
  const model = await box.model([]);
  Object.assign(box.env, { AZURE_OPENAI_API_KEY: KEY, AZURE_OPENAI_ENDPOINT: model.url.replace("v1", "") });
  const providers = { azure: { models: { mine: { like: "gpt-5.4" } } } };
  await box.agent({ baseUrl: undefined, model: "azure/mine", providers }).run("Hi");
  expect(model.requests[0]).toMatchObject({ path: "/openai/v1/responses", headers: { "api-key": KEY } });
  expect(model.requests[0].body).toMatchObject({ model: "mine", reasoning: { effort: "medium" } });
});

/** Signature Version 4, from AWS's description of it. */
function signatureOf({ path, headers, raw }: any, secret: string): string {
  const sha = (data: string | Buffer) => createHash("sha256").update(data).digest("hex");
  const [, scope, names] = /Credential=\w+\/(\S+), SignedHeaders=(\S+),/.exec(headers.authorization) as string[];
  const signed = names
    .split(";")
    .map((name) => `${name}:${headers[name]}\n`)
    .join("");
  const canonical = ["POST", path.split("/").map(encodeURIComponent).join("/"), "", signed, names, sha(raw)].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha(canonical)].join("\n");
  const hmac = (key: Buffer, part: string) => createHmac("sha256", key).update(part).digest();
  return [...scope.split("/"), text].reduce(hmac, Buffer.from(`AWS4${secret}`)).toString("hex");
}

test("Bedrock: requests are signed with keys from the environment or a profile, or carry a bearer token", async () => {
  const choice = "bedrock/amazon.nova-2-lite-v1:0";
  const keys = { AWS_ACCESS_KEY_ID: "AKID", AWS_SECRET_ACCESS_KEY: KEY, AWS_REGION: "eu-west-1" };
  const { request, result } = await through(choice, { auth: "aws" }, keys);
  expect([result.text, request.path]).toEqual(["Hello", "/v1/model/amazon.nova-2-lite-v1%3A0/converse-stream"]);
  expect(request.headers.authorization).toMatch(
    new RegExp(`/eu-west-1/bedrock/.*Signature=${signatureOf(request, KEY)}$`),
  );

  const box = scratch({
    "~/bin/aws": `#!/bin/sh\necho '{"AccessKeyId":"P","SecretAccessKey":"s","SessionToken":"'$AWS_PROFILE'"}'\n`,
  });
  chmodSync(box.path("~/bin/aws"), 0o755);
  const profiled = await through(choice, { auth: "aws" }, { AWS_PROFILE: "work", PATH: box.path("~/bin") }, box);
  expect(profiled.request.headers).toMatchObject({ "x-amz-security-token": "work" });
  expect(profiled.request.headers.authorization).toContain(signatureOf(profiled.request, "s"));

  const bearer = await through(choice, { auth: "aws", key: "K" }, { K: KEY });
  expect(bearer.request.headers.authorization).toBe(`Bearer ${KEY}`);
  const none = await through(choice, { auth: "aws" }, { PATH: box.path("~/empty") });
  expect([none.result.message, none.request]).toEqual([expect.stringContaining("No AWS credentials"), undefined]);
});

test("Vertex: a credentials file is exchanged for a token", async () => {
  vi.stubEnv("METADATA_SERVER_DETECTION", "none");
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  onTestFinished(() => void vi.unstubAllEnvs());
  const tokens = await jsonServer({ "/token": { access_token: "google-token", expires_in: 3600 } });
  const box = scratch({ "~/subject": "subject-token" });
  const account = {
    type: "external_account",
    audience: "test",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `${tokens.url}/token`,
    credential_source: { file: box.path("~/subject") },
  };
  box.write("~/account.json", JSON.stringify(account));
  const env = { GOOGLE_CLOUD_PROJECT: "p", GOOGLE_APPLICATION_CREDENTIALS: box.path("~/account.json") };
  const { request } = await through("vertex-anthropic/claude-haiku-4-5", { auth: "google" }, env, box);
  expect(request).toMatchObject({
    path: "/v1/models/claude-haiku-4-5:streamRawPredict",
    headers: { authorization: "Bearer google-token" },
  });
  expect([request.body.model, request.body.anthropic_version]).toEqual([undefined, "vertex-2023-10-16"]);
});

test.each([
  ["eu", "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/"],
  ["us-east5", "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/"],
  ["global", "https://aiplatform.googleapis.com/v1/projects/p/locations/global/"],
])("Vertex: the address for the location %s", (location, start) => {
  const vertex: any = providersFrom({}).get("vertex");
  const env = { GOOGLE_CLOUD_PROJECT: "p", GOOGLE_CLOUD_LOCATION: location };
  expect(baseUrlOf(vertex, env)).toBe(`${start}publishers/google`);
});
