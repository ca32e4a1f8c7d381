// No honest session fails.
import { existsSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/primitives.ts";
import { forkSession } from "../../src/sdk/fork.ts";
import { verify } from "../../src/verify/index.ts";
import { bodies, call, scratch } from "../support/index.ts";
import { steadyPort } from "../support/port.ts";
import { unpack } from "../verify/forger.mjs";
import { clientOf, fieldsOf, notarised, PROVEN, PROVIDER_KEY, statuses } from "./support.ts";

const read = call("read", { path: "a.txt" });
const files = { "a.txt": "alpha\n" };

test.each(["chat", "responses", "messages", "gemini", "converse"])("a %s session is proven", async (api) => {
  const office = await notarised([read, { status: 503 }, "It says alpha."], { route: { api } }, files);
  const session = await office.start();
  let streamed = "";
  session.watch((update: any) => (streamed += update.type === "delta" && update.part === "text" ? update.text : ""));
  expect(await session.send("What is in a.txt?")).toMatchObject({ reason: "done", text: "It says alpha." });
  await session.close();

  expect(streamed).toBe("It says alpha.");
  expect(JSON.stringify(office.model.requests[0].headers)).toContain(PROVIDER_KEY);
  expect(JSON.stringify(office.model.requests[0].headers)).not.toMatch(/sworn-|default\./);
  const report = await office.audit();
  expect(statuses(report)).toMatchObject(PROVEN);
  expect(report.claims.budget.data).toMatchObject({ calls: 3, spent: String(session.state.ledger.spent) });
  expect(readFileSync(office.box.recordPath(), "utf8")).not.toContain(PROVIDER_KEY);
  // Once the record has a reply, the notary no longer does.
  const [calls] = readdirSync(join(office.dir, "calls"));
  const stored = readFileSync(join(office.dir, "calls", calls), "utf8");
  expect(stored).not.toContain("says alpha");
  // Nor has it the salt, with which a receipt would confirm a guess.
  const salts = unpack(readFileSync(office.box.recordPath())).map(({ salt }: any) => salt);
  expect(salts.filter((salt: string) => stored.includes(salt))).toEqual([]);
});

test("cancelled, branched, compacted, resumed and asked on the side", async () => {
  const office = await notarised((request: any) => (request.n === 1 ? { hang: true } : "Noted. ".repeat(300)), {
    sessionBudget: "5",
  });
  const session = await office.start();
  await session.send("one");
  const fork = session.main.state.leaf;
  const hanging = session.send("two");
  await expect.poll(() => office.model.requests.length).toBe(2);
  await session.cancel();
  expect((await hanging).reason).toBe("cancelled");
  expect(bodies(session, "notary.receipt").map(fieldsOf)[1]).toMatchObject({ outcome: "failure", accepted: true });
  expect(bodies(session, "failure")[0].code).toBe("cancelled");
  await session.main.branch(fork);
  await session.send("three");
  await session.main.aside("By the way?");
  await session.close();

  await office.restart();
  const resumed = await office.open();
  await resumed.send("four");
  await resumed.command("/compact");
  await resumed.send("five");
  await resumed.close();
  expect(bodies(resumed, "mask")).not.toEqual([]);
  const [first, second] = bodies(resumed, "notary.grant").map(fieldsOf);
  expect(second).toMatchObject({ previous: first.id, spent: fieldsOf(bodies(resumed, "notary.statement")[0]).total });
  const report = await office.audit();
  expect(statuses(report)).toMatchObject(PROVEN);
  expect(report.claims.budget.data).toMatchObject({ calls: office.model.requests.length, ceiling: "5000000000000" });
});

test("parallel lanes share a grant, and their receipts come in any order", async () => {
  const gates: (() => void)[] = [];
  const office = await notarised(async ({ n }: any) => {
    if (n > 0) await new Promise<void>((open) => gates.push(open));
    return `answer ${n}`;
  });
  const session = await office.start();
  await session.send("begin");
  const turns = [1, 2, 3, 4].map((n) => session.lane(`sub${n}`, { from: { lane: "main" } }).send(`task ${n}`));
  await expect.poll(() => gates.length).toBe(4);
  for (const [at, open] of gates.reverse().entries()) {
    open();
    await expect.poll(() => bodies(session, "notary.receipt").length).toBe(at + 2);
  }
  await Promise.all(turns);
  await session.close();
  const numbers = bodies(session, "notary.receipt").map((body) => fieldsOf(body).number);
  expect(numbers).not.toEqual(numbers.toSorted());
  expect(statuses(await office.audit())).toMatchObject(PROVEN);
});

/** A store whose commit of this number fails, whole or in part, as if the process had died there. */
function dyingAt(commit: number, torn: boolean, store: any) {
  let commits = 0;
  const create = async (...args: any[]) => {
    const log = await store.create(...args);
    const append = log.append.bind(log);
    log.append = async (bytes: Uint8Array, length: number) => {
      if (++commits !== commit) return append(bytes, length);
      if (torn) await append(bytes.subarray(0, bytes.length - 20), length);
      throw new Error("died");
    };
    return log;
  };
  return { name: "store", setup: () => ({ provides: { store: { ...store, create } } }) };
}

test.each([false, true])("a crash at any commit loses no receipt (torn: %s)", async (torn) => {
  const office = await notarised((request: any) => (request.result ? "done" : read), {}, files);
  const store = await office.agent().withSeams(async (seams: any) => seams.use("store"));
  let crashes = 0;
  for (let commit = 2; ; commit++) {
    const session = await office.agent({ plugins: [dyingAt(commit, torn, store)] }).start();
    const before = office.model.requests.length;
    const sent = await session.send("read it").then(
      () => true,
      () => false,
    );
    const closed = await session.close().then(
      () => true,
      () => false,
    );
    if (sent && closed) break;
    crashes++;
    // Until a grant is in the record, nothing binds the machine's key.
    const trust = { ...office.trust(), keys: [session.state.key] };
    if (!torn) expect((await verify(await office.evidence(session.id), trust, primitives)).ok).toBe(true);
    const resumed = await office.open({}, session.id);
    await resumed.resume();
    await resumed.close();
    const report = await office.audit(session.id);
    expect(statuses(report), `commit ${commit}`).toMatchObject(PROVEN);
    // A reply that the crash lost is fetched, and not paid for twice.
    expect(office.model.requests.length - before).toBe(2);
  }
  expect(crashes).toBeGreaterThanOrEqual(3);
});

test("a grant that a crash kept from the record gives way to the next", async () => {
  const office = await notarised([]);
  const { session: id } = await office.agent().run("one");
  const kept = readFileSync(office.box.recordPath()).length;
  const dying = { name: "dying", setup: () => ({ policies: [() => ({ decision: "deny", reason: "died" })] }) };
  const session = await office.open({ plugins: [dying], without: ["witness"] });
  await session.send("two");
  await office.stop();
  await session.close();
  truncateSync(office.box.recordPath(), kept);
  await office.restart();
  const resumed = await office.open({}, id);
  expect((await resumed.send("three")).reason).toBe("done");
  await resumed.close();
  expect(statuses(await office.audit())).toMatchObject(PROVEN);
});

test("kill -9 of the harness and of the notary, through the command", async () => {
  const box = scratch(files);
  const model = await box.model([read, { hang: true }, { hang: true }, "It says alpha."]);
  const dir = join(box.root, "notary");
  async function serve(port: string) {
    const notary = box.sworn(["notary", "--dir", dir, "--port", port, "--upstream", model.url, "--price", "3,15"]);
    await expect.poll(() => notary.output.stdout).toContain("listening");
    return { notary, url: /http\S+/.exec(notary.output.stdout)?.[0] as string };
  }
  const { notary, url } = await serve(String(await steadyPort()));
  expect((await box.sworn(["notary", "--dir", dir, "--port", "0", "--upstream", model.url])).stderr).toContain(
    "Another notary",
  );
  box.env.SWORN_NOTARY_TOKEN = readFileSync(join(dir, "token"), "utf8");

  const first = box.sworn(["run", "--notary", url, "What is in a.txt?"]);
  await expect.poll(() => model.requests.length).toBe(2);
  first.child.kill("SIGKILL");
  await first;
  const second = box.sworn(["run", "--notary", url, "--continue"]);
  await expect.poll(() => model.requests.length).toBe(3);
  // It is paused, so that its retries cannot run out while a slow machine starts the notary.
  second.child.kill("SIGSTOP");
  notary.child.kill("SIGKILL");
  await notary;
  await serve(new URL(url).port).finally(() => second.child.kill("SIGCONT"));
  expect(await second).toMatchObject({ code: 0, stdout: "It says alpha.\n" });

  const receipts = readFileSync(box.recordPath(), "utf8").matchAll(/\\"number\\":(\d+)/g);
  expect([...receipts].map(([, number]) => number).join()).toBe("0,1,0,1");
  const report = await clientOf(box, dir, url).audit();
  expect(statuses(report)).toMatchObject(PROVEN);
  expect(report.claims.budget.data).toMatchObject({ calls: 4 });

  expect((await box.sworn(["witness", "--notary", url])).code).toBe(0);
  await box.sworn(["export", "--out", box.path("~/run.sworn")]);
  const required = ["--trust", join(dir, "trust"), "--require", "integrity,witnessed,exchanges,complete,budget"];
  expect(await box.sworn(["verify", box.path("~/run.sworn"), ...required])).toMatchObject({ code: 0 });
  expect(await box.sworn(["notary", "check", url, box.path("~/run.sworn")])).toMatchObject({ code: 0 });
  await box.sworn(["run", "--notary", url, "--continue", "And now?"]);
  expect(await box.sworn(["notary", "check", url, box.path("~/run.sworn")])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("went on"),
  });
  expect((await box.sworn(["notary", "grants", "--dir", dir])).stdout.trim().split("\n")).toHaveLength(4);
});

test("a notary that is down at exit leaves the session unproven until it is closed", async () => {
  const office = await notarised(["one", { hang: true }]);
  const session = await office.start();
  const notices: string[] = [];
  session.watch((update: any) => update.type === "notice" && notices.push(update.text));
  await session.send("one");
  const hanging = session.send("two");
  await expect.poll(() => office.model.requests.length).toBe(2);
  await office.stop();
  await session.cancel();
  await hanging;
  await session.close();
  expect(notices.join()).toContain("The grant is still open");
  expect(statuses(await office.audit())).toMatchObject({
    integrity: "verified",
    exchanges: "self-attested",
    complete: "self-attested",
  });

  await office.restart();
  const resumed = await office.open();
  await resumed.close();
  expect(bodies(resumed, "notary.outcome")).toHaveLength(1);
  expect(statuses(await office.audit())).toMatchObject(PROVEN);
});

test("undo, withholding and erasing after the statement fail nothing", async () => {
  const office = await notarised([read, call("write", { path: "b.txt", content: "beta\n" }), "Copied."], {}, files);
  const { box } = office;
  box.commit();
  const session = await office.start();
  await session.send("copy it");
  await session.close();
  expect(await box.sworn(["undo"])).toMatchObject({ code: 0 });
  const undone = await office.audit();
  expect(statuses(undone)).toMatchObject(PROVEN);
  expect(undone.claims.complete.notes?.[0]).toContain("Recorded after that");

  const hidden = { ...PROVEN, exchanges: "withheld" };
  await box.sworn(["export", "--out", box.path("~/run.sworn"), "--withhold", `1-${session.state.events.length - 1}`]);
  const exported = await box.sworn(["verify", box.path("~/run.sworn"), "--trust", join(office.dir, "trust"), "--json"]);
  expect(statuses(JSON.parse(exported.stdout))).toMatchObject(hidden);
  const reply = session.state.events.find(({ kind }: any) => kind === "reply").seq;
  expect(await box.sworn(["erase", session.id, String(reply)])).toMatchObject({ code: 0 });
  expect(statuses(await office.audit())).toMatchObject(hidden);
});

test("replies that no receipt covers are self-attested", async () => {
  const office = await notarised([]);
  const { session: id } = await office.agent().run("through the notary");
  const fork = await forkSession(office.agent(), id);
  await fork.send("in a fork");
  await fork.close();
  const direct = await office.box.open({}, id);
  const notices: string[] = [];
  direct.watch((update: any) => update.type === "notice" && notices.push(update.text));
  await direct.send("round it");
  expect(notices[0]).toContain(`self-attested for good. To keep them, pass --notary ${office.url}`);
  await direct.close();
  const attested = {
    integrity: "verified",
    exchanges: "self-attested",
    complete: "self-attested",
    budget: "self-attested",
  };
  for (const session of [id, fork.id]) expect(statuses(await office.audit(session))).toMatchObject(attested);
});

test("subagents, a job and a workflow, resumed with no flag, and then every command of an audit", async () => {
  const steps = [
    { calls: ["Sub one", "Sub two"].map((task) => ({ name: "agent", args: { task } })) },
    call("bash", { command: "echo from a job", background: true }),
    call("workflow", { script: 'return [await tools.read({ path: "a.txt" }), await agent("Sub three")]' }),
    call("write", { path: "b.txt", content: "a private line\n" }),
  ];
  const script = ({ raw, body, result }: any) => {
    if (!raw.includes("Do it all")) return result || !body.messages[1].content.includes("Sub") ? "Found." : read;
    return steps.shift() ?? "Done.";
  };
  const { box, url, dir } = await notarised(script, { sessionBudget: "5" }, files);
  box.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  box.commit();
  async function sworn(...args: string[]) {
    const { code, stdout, stderr } = await box.sworn(args);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  }
  await sworn("run", "--notary", url, "Do it all");
  await sworn("run", "--continue", "Once more");
  const events = unpack(readFileSync(box.recordPath()));
  expect(events.filter(({ kind, body }: any) => /result$/.test(kind) && body.status !== "ok")).toEqual([]);
  expect(new Set(events.map(({ lane }: any) => lane)).size).toBe(4);
  const { id } = events[0].body;
  const [bundle, proof, trust] = [box.path("~/run.sworn"), box.path("~/one.tlog-proof"), join(dir, "trust")];
  await sworn("commit");
  await sworn("witness", "--notary", url);
  await sworn("export", "--out", bundle);
  const all = "integrity,witnessed,exchanges,complete,budget,edits";
  await sworn("verify", bundle, "--trust", trust, "--commit", "HEAD", "--require", all);
  await sworn("prove", id, "1", "--out", proof);
  await sworn("verify", proof);
  expect((await box.sworn(["verify", proof, "--commit", "HEAD"])).code).toBe(1);

  const holding = events.flatMap(({ seq, kind, body }: any) =>
    kind === "changes.files" || JSON.stringify(body).includes("a private line") ? seq : [],
  );
  expect(existsSync(box.path("~/.cache/sworn/snapshots"))).toBe(true);
  await sworn("erase", id, holding.join());
  const kept = [box.home, dir].flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }));
  const paths = kept.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  expect(paths.filter((path) => readFileSync(path).includes("a private line"))).toEqual([bundle]);
  await sworn("witness", "--notary", url);
  await sworn("verify", "--trust", trust, "--require", "integrity,witnessed,complete,budget");
});

test("a session in which nothing is said opens no grant", async () => {
  const office = await notarised([]);
  const session = await office.start();
  await session.main.measure();
  await session.close();
  expect(readdirSync(office.dir)).not.toContain("grants.jsonl");
});
