import { appendFileSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { storedEvidence } from "../../src/hosts/audit/stored.ts";
import { appendHead, headsFile } from "../../src/plugin/heads.ts";
import { primitives } from "../../src/plugin/primitives.ts";
import { askWitness } from "../../src/plugin/witnesses.ts";
import { readBundle, verify } from "../../src/verify/index.ts";
import { scratch } from "../support/index.ts";
import { newKey } from "../verify/forger.mjs";
import { evidenceOf, notarised } from "./support.ts";

const ROOT = Buffer.alloc(32).toString("base64");

/** A machine that uses no notary, and notaries that serve only as its witnesses. */
async function witnessed(count = 1) {
  const box = scratch();
  await box.model([]);
  const { paths } = box.agent();
  const signer = await box.agent().withSeams(async (seams) => seams.use("signer"));
  const offices = await Promise.all(Array.from({ length: count }, () => notarised([], { logs: [signer.key] })));
  const urls = offices.map(({ url }) => `${url}/witness`);
  const trust = { keys: [signer.key], witnesses: offices.flatMap((office) => office.trust().witnesses) };
  const verdict = async (more = {}, id?: string) =>
    (await verify(await evidenceOf(box, id), { ...trust, ...more }, primitives)).claims.witnessed;
  return { box, paths, signer, offices, urls, verdict, ask: (at = 0) => askWitness(paths, signer, urls[at]) };
}

test("each turn is cosigned in the background, and a witness that is down leaves the rest unwitnessed", async () => {
  const { box, urls, offices, verdict, ask } = await witnessed();
  const session = await box.start({ witnesses: urls });
  const notices: string[] = [];
  session.watch((update) => update.type === "notice" && notices.push(update.text));
  await session.send("one");
  await expect.poll(async () => (await verdict()).status).toBe("verified");
  const fixed = session.state.events.length;

  await offices[0].stop();
  expect((await session.send("two")).reason).toBe("done");
  await session.close();
  expect(notices.join()).toContain("Not yet witnessed");
  expect(await verdict()).toMatchObject({ status: "self-attested", event: fixed });
  await offices[0].restart();
  await ask();
  expect((await verdict()).status).toBe("verified");
});

test("a witness that never answers holds up neither a turn nor the exit", async () => {
  const silent = createServer(() => {});
  await new Promise<void>((ready) => silent.listen(0, "127.0.0.1", ready));
  onTestFinished(() => silent.close().closeAllConnections());
  const box = scratch();
  await box.model([]);
  box.write(
    "~/.config/sworn/config.jsonc",
    JSON.stringify({ witnesses: [`http://127.0.0.1:${(silent.address() as any).port}`] }),
  );
  expect(await box.run("hello")).toMatchObject({ code: 0, stderr: expect.stringContaining("did not answer in time") });
});

test("the quorum is more than half unless the trust file says otherwise", async () => {
  const { box, verdict, ask, offices } = await witnessed(3);
  await box.agent().run("hello");
  await ask(0);
  expect(await verdict()).toMatchObject({ status: "absent", cause: expect.stringContaining("quorum is 2") });
  expect((await verdict({ quorum: 1 })).status).toBe("verified");
  const [one] = offices[0].trust().witnesses;
  expect((await verdict({ quorum: 2, witnesses: [one, one] })).status).toBe("absent");
  await ask(2);
  expect((await verdict()).status).toBe("verified");
});

test("a proof from any size to any other holds, across torn lines and racing callers", async () => {
  const { paths, ask } = await witnessed();
  let size = 0;
  for (const added of [1, 1, 1, 2, 3, 1, 7, 16, 5, 27, 100, 1]) {
    for (let at = 0; at < added; at++) appendHead(paths, `s${++size}`, ROOT);
    expect(await Promise.all([ask(), ask(), ask()])).toEqual([size, size, size]);
  }
  appendFileSync(headsFile(paths), Buffer.from([0x7b, 0xff, 0]));
  appendHead(paths, "s", ROOT);
  expect(await ask()).toBe(size + 2);
});

test("many processes write one heads log", async () => {
  const { box, paths, urls, verdict, ask } = await witnessed();
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ witnesses: urls }));
  const runs = await Promise.all([1, 2, 3, 4].map(() => box.run("--json", "hello")));
  await ask();
  expect(readFileSync(headsFile(paths), "utf8").match(/^\w+ \{.*\}$/gm)).toHaveLength(4);
  for (const { stdout } of runs) {
    const { session } = JSON.parse(stdout.trim().split("\n").at(-1) as string);
    expect((await verdict({}, session)).status).toBe("verified");
  }
});

test("a witnessed bundle shows neither the id nor the size of another session, nor which heads go together", async () => {
  const { box, paths, ask, verdict } = await witnessed();
  const other = await box.start();
  for (const text of ["one", "two"]) await other.send(text);
  await other.close();
  appendFileSync(headsFile(paths), `${other.id}\n${other.id} \xff`, "latin1"); // as power cuts leave them
  const { session } = await box.agent().run("shown");
  await ask();
  expect((await verdict({}, session)).status).toBe("verified");

  await box.sworn(["export", session, "--out", "run.sworn"]);
  expect(box.read("run.sworn")).not.toContain(other.id);
  const log = readBundle(primitives, readFileSync(box.path("run.sworn"))).attachments.get("heads/log")!;
  const leaves = Buffer.from(log).toString().match(/^\{.*/gm)!;
  const values = leaves.flatMap((leaf) => Object.values(JSON.parse(leaf)));
  expect([...new Set(values)]).toEqual(Array(6).fill(expect.stringMatching(/^[\w+/]{43}=$/)));
});

test("with no witness, the heads log still exposes a cut, and shows no other session", async () => {
  const box = scratch();
  await box.model([]);
  await box.agent().run("another session");
  const session = await box.start();
  await session.send("one");
  const early = readFileSync(box.recordPath(session.id)).length;

  // A reader that took the record just before the second turn has seen no cut.
  const agent = box.agent();
  const { attachments } = await agent.withSeams((seams) => {
    async function read(id: string) {
      const stored = await seams.use("store").read(id);
      await session.send("two");
      return stored;
    }
    return storedEvidence({ store: { read } as any, paths: agent.paths }, session.id);
  });
  expect(Buffer.from(attachments.get("heads/log")!).toString().trim().split("\n")).toHaveLength(1);
  await session.close();

  truncateSync(box.recordPath(session.id), early);
  expect(await box.sworn(["verify", session.id])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("cut back"),
  });
});

test("a witness refuses a rewritten log, and answers as the protocol says", async () => {
  const key = newKey("log");
  const office = await notarised([], { logs: [key.text] });
  const submit = async (head: string, note: string) => {
    const response = await fetch(`${office.url}/witness/add-checkpoint`, {
      method: "POST",
      body: `${head}\n\n${note}`,
    });
    return `${response.status} ${response.headers.get("content-type")} ${await response.text()}`;
  };
  const other = Buffer.alloc(32, 1).toString("base64");
  expect(await submit("old 0", key.note(`elsewhere\n1\n${ROOT}\n`))).toMatch(/^404/);
  expect(await submit("old 0", newKey("log").note(`log\n1\n${ROOT}\n`))).toMatch(/^403/);
  expect(await submit("old 2", key.note(`log\n1\n${ROOT}\n`))).toMatch(/^400/);
  expect(await submit(`old 0\n${ROOT}`, key.note(`log\n1\n${ROOT}\n`))).toMatch(/^422/);
  expect(await submit("old 0", key.note(`log\n1\n${ROOT}\n`))).toMatch(/^200 .* — sworn-witness/);
  await office.restart();
  expect(await submit("old 0", key.note(`log\n2\n${ROOT}\n`))).toBe("409 text/x.tlog.size 1\n");
  expect(await submit("old 1", key.note(`log\n1\n${other}\n`))).toMatch(/^409/);
  expect(await submit(`old 1\n${ROOT}`, key.note(`log\n2\n${other}\n`))).toMatch(/^422/);

  const { box, paths, signer, ask, urls } = await witnessed();
  await box.agent().run("hello");
  await ask();
  writeFileSync(join(paths.data, "heads/log"), "rewritten\nlog\n");
  // Under another spelling of the URL, nothing is remembered of the old log.
  await expect(askWitness(paths, signer, `${urls[0]}/`)).rejects.toThrow("another history");
});
