// The notary as a client that is not the harness meets it.
import { randomBytes } from "node:crypto";
import { appendFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder } from "../../src/hosts/notary/folder.ts";
import { primitives } from "../../src/plugin/primitives.ts";
import { termsOf } from "../../src/proof/notarial.ts";
import { verify } from "../../src/verify/index.ts";
import { bodies, call, scratch } from "../support/index.ts";
import { newKey } from "../verify/forger.mjs";
import { fieldsOf, notarised, PROVEN, PROVIDER_KEY, statuses } from "./support.ts";

const ROOT = Buffer.alloc(32).toString("base64");
const DOLLAR = 10n ** 12n;
const chat = (fields = {}) => ({
  model: "scripted",
  messages: [{ role: "user", content: "hi" }],
  max_tokens: 1000,
  ...fields,
});

async function rawClient(
  office: any,
  token = office.box.env.SWORN_NOTARY_TOKEN,
  session = randomBytes(8).toString("hex"),
) {
  async function post(path: string, body: any, headers = {}) {
    const response = await fetch(`${office.url}/v1/${path}`, {
      method: "POST",
      body: typeof body === "string" ? body : JSON.stringify(body),
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    return JSON.parse((await response.text()).trim().split("\n").at(-1) as string);
  }
  const route = await post("route", {});
  const opened = await post("grants", { session, key: newKey().text });
  const grant = opened.note && fieldsOf(opened).id;
  let request = 0;
  const send = (body: any = chat(), headers = {}) =>
    post(`grants/${grant}/calls`, body, {
      "sworn-route": encodeURIComponent(JSON.stringify(termsOf(route))),
      "sworn-request": String(request++),
      "sworn-salt": "a".repeat(24),
      "sworn-size": "1",
      "sworn-root": ROOT,
      "sworn-recorded": "0",
      ...headers,
    });
  return { post, send, opened, grant, route, session };
}

test("what cannot be bounded, or is not on the route, is not forwarded", async () => {
  const office = await notarised([], { sessionBudget: "1", maxRequestMegabytes: 1, route: { model: "scripted" } });
  const { send, post, route } = await rawClient(office);
  const cheaper = encodeURIComponent(JSON.stringify({ ...termsOf(route), price: { input: 1, output: 1 } }));
  const refusals = [
    [await send(chat({ n: 2 })), "several choices"],
    [await send(chat({ tools: [{ type: "web_search" }] })), "web_search"],
    [await send(chat({ model: "dearer" })), "another model"],
    [await send(chat({ max_tokens: undefined })), "no output cap"],
    [await send(chat({ max_tokens: 100_000 })), "must be lower"],
    [await send("{"), "not JSON"],
    [await send("x".repeat(3 * 2 ** 20)), "limit of 1 MB"],
    [await send(chat(), { "sworn-route": cheaper }), "prices"],
    [await send(chat(), { "sworn-request": "-1" }), "sworn-request"],
    [await post("route", { model: "dearer" }), "does not serve"],
    [await post("route", `${" ".repeat(65_535)}{}`), "over the limit"],
    [await post("grants", { session: "../x", key: newKey().text }), "session"],
    [await post("grants/0123/close", { recorded: 0, size: 1, root: ROOT }), "no such grant"],
  ];
  for (const [answer, cause] of refusals) expect(answer).toMatchObject({ message: expect.stringContaining(cause) });
  expect(office.model.requests).toHaveLength(0);
  expect(await send(chat(), { "sworn-request": "99" })).toHaveProperty("delivery");
  expect((await send(chat(), { "sworn-request": "99" })).message).toContain("already sent");
});

test("a model's name never leads away from the upstream", async () => {
  const office = await notarised([]);
  const { post } = await rawClient(office);
  expect(await post("route", { model: "openai/gpt-5" })).toMatchObject({
    model: "openai/gpt-5",
    baseUrl: office.model.url,
  });
});

test("a count is reused only by a request that extends the one counted", async () => {
  const office = await notarised(() => ({ text: "ok", usage: { input: 100, output: 1 } }));
  const { send } = await rawClient(office);
  const reserveFor = async (texts: string[], max_tokens = 1) => {
    const messages = texts.map((content) => ({ role: "user", content }));
    return Number(fieldsOf((await send(chat({ messages, max_tokens }))).delivery).reserve) / 3e6;
  };
  const [a, b] = ["a", "b"].map((letter) => letter.repeat(9000));
  expect(await reserveFor([a])).toBeGreaterThan(9000);
  expect(await reserveFor([a, "more"], 2)).toBeLessThan(200);
  expect(await reserveFor([b, "more"])).toBeGreaterThan(9000);
  expect(await reserveFor([`${b.slice(500)}${a.slice(0, 500)}`, "more"])).toBeGreaterThan(9000);
});

test("tokens are per client, and a session stays with its client and its chain", async () => {
  const office = await notarised([]);
  const folder = Folder.existing(office.dir);
  expect(statSync(join(office.dir, "token")).mode & 0o077).toBe(0);
  const alice = await rawClient(office, folder.issue("alice"));
  await alice.send();
  expect((await rawClient(office, undefined, alice.session)).opened.message).toContain("another client");
  const other = await rawClient(office);
  expect((await other.post(`grants/${alice.grant}/recover`, { recorded: 0 })).message).toContain("no such grant");
  expect((await alice.post("grants", { session: alice.session, key: newKey().text })).message).toContain("last grant");
  expect(await alice.post(`grants/${alice.grant}/close`, { recorded: 0, size: 1, root: ROOT })).toEqual({});
  folder.revoke("alice");
  expect(await alice.send()).toMatchObject({ refusal: "auth" });

  for (const [token, cause] of [
    ["default.wrong", "unknown or revoked"],
    [undefined, "needs a token"],
  ]) {
    const agent = office.agent({ env: { ...office.box.env, SWORN_NOTARY_TOKEN: token } });
    await expect(agent.run("hi")).rejects.toMatchObject({ code: "settings", message: expect.stringContaining(cause) });
  }
  await expect(office.agent({ notary: "ftp://127.0.0.1" }).start()).rejects.toThrow("https://");
});

test("a client over its rate is told when to come back", async () => {
  const { send } = await rawClient(await notarised([], { requestsPerMinute: 3 }));
  expect(await send()).toHaveProperty("delivery");
  expect(await send()).toMatchObject({ refusal: "rate_limited", retryAfterMs: expect.any(Number) });
});

test("a client with too many calls open is refused until one ends", async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  const office = await notarised(() => held.then(() => "ok"), { concurrentCalls: 2 });
  const { send } = await rawClient(office);
  const open = Promise.all([send(), send()]);
  await expect.poll(() => office.model.requests.length).toBe(2);
  expect(await send()).toMatchObject({ refusal: "rate_limited" });
  release();
  await open;
  expect(await send()).toHaveProperty("delivery");
});

test("200 streams are open at once, and no more are let in than a shared ceiling can pay for", async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  const office = await notarised(() => held.then(() => ({ text: "ok", usage: { input: 1000, output: 1000 } })), {
    totalBudget: "4",
  });
  const clients = await Promise.all(Array.from({ length: 10 }, () => rawClient(office)));
  const answers = Promise.all(Array.from({ length: 260 }, (_, at) => clients[at % 10].send()));
  await expect.poll(() => office.model.requests.length).toBeGreaterThanOrEqual(200);
  release();
  const receipts = (await answers).flatMap(({ delivery }) => (delivery ? fieldsOf(delivery) : []));
  expect(receipts).toHaveLength(office.model.requests.length);
  expect(new Set(receipts.map(({ grant, number }) => `${grant} ${number}`)).size).toBe(receipts.length);
  const total = receipts.reduce((sum, { charge }) => sum + BigInt(charge), 0n);
  expect(total).toBeLessThanOrEqual(4n * DOLLAR);
  expect(total).toBeGreaterThan((4n * DOLLAR * 99n) / 100n);

  // The spend survives a restart, and a line that a crash tore does no harm.
  await office.stop();
  for (const name of readdirSync(join(office.dir, "calls"))) appendFileSync(join(office.dir, "calls", name), '{"attem');
  await office.restart();
  expect((await (await rawClient(office)).send()).message).toContain("the notary's ceiling of $4.00");
});

test.each(["chat", "messages", "gemini"])("the harness and the notary agree on a tight budget (%s)", async (api) => {
  const script = ({ n }: any) => call("read", { path: "a.txt", offset: n + 1 });
  const office = await notarised(script, { sessionBudget: "0.05", route: { api } }, { "a.txt": "line\n".repeat(100) });
  const session = await office.start({ budget: "10" });
  expect((await session.send("go")).reason).toBe("budget");
  await session.close();
  expect(office.model.requests.length).toBeGreaterThan(3);
  expect(bodies(session, "failure")).toEqual([]);
  expect(session.state.ledger.spent).toBeLessThanOrEqual(DOLLAR / 20n);
  expect(statuses(await office.audit())).toMatchObject(PROVEN);
});

test("under a ceiling that others have eaten into, the harness asks for less", async () => {
  const office = await notarised(() => ({ text: "ok", usage: { input: 1000, output: 4000 } }), { clientBudget: "0.1" });
  await office.agent().run("one");
  expect((await office.agent().run("two")).reason).toBe("done");
  const report = await office.audit();
  expect(report.claims.exchanges.notes?.[0]).toContain("Never forwarded");
});

test("after a rotation both keys are trusted, and an old trust file proves less but fails nothing", async () => {
  const office = await notarised([]);
  await office.agent().run("one");
  const old = office.trust();
  await Folder.existing(office.dir).rotate();
  await office.restart();
  const session = await office.open();
  await session.send("two");
  await session.close();
  expect(statuses(await office.audit())).toMatchObject(PROVEN);
  const stale = await verify(await office.evidence(), old, primitives);
  expect(stale).toMatchObject({ ok: true, claims: { complete: { status: "self-attested" } } });
});

test("a notary that has lost a session says so", async () => {
  const office = await notarised([]);
  await office.agent().run("one");
  await office.stop();
  rmSync(join(office.dir, "grants.jsonl"));
  await office.restart();
  expect((await (await office.open()).send("two")).message).toContain("Fork it");
});

test("wrong settings are named", async () => {
  const box = scratch({ "n/notary.jsonc": '\uFEFF{\r\n// saved on Windows\r\n"sesionBudget": 1,\r\n}' });
  const upstream = ["--upstream", (await box.model([])).url];
  const cases = [
    [["--dir", "n", ...upstream], "sesionBudget"],
    [["--dir", "m"], "--upstream"],
    [["--dir", "m", ...upstream, "--budget", "1"], "needs a price"],
    [["--dir", "m", ...upstream, "--port", "x"], "port"],
    [["token", "alice", "--dir", "typo"], "not a notary's folder"],
  ] as const;
  for (const [args, cause] of cases) {
    expect(await box.sworn(["notary", ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  }
});

test("an effort becomes the nearest that the notary's model takes", async () => {
  // Routes are only looked up here, so no provider is called.
  const routes = [{ model: "openai/gpt-5.1" }, { model: "openai/gpt-4.1" }];
  const office = await notarised([], { routes, variables: { OPENAI_API_KEY: PROVIDER_KEY } });
  const effortOf = (options: object, choice?: string, recorded?: object) =>
    office.agent(options).withSeams(async (seams) => (await seams.use("model").route(choice, recorded as any)).effort);
  expect(await effortOf({ effort: "max" })).toBe("high");
  expect(await effortOf({ model: "gpt-5.1:minimal" })).toBe("low");
  expect(await effortOf({ model: "gpt-4.1", effort: "high" })).toBe(undefined);
  expect(await effortOf({ model: "gpt-5.1:low", effort: "high" })).toBe("high");
  expect(await effortOf({ effort: "high" }, "openai/gpt-5.1:off")).toBe("off");
  expect(await effortOf({ model: "gpt-5.1" }, undefined, { model: "gpt-5.1", effort: "low" })).toBe("low");
  await expect(effortOf({ effort: "hihg" })).rejects.toThrow('"hihg" is not an effort');
});
