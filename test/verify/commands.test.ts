import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { audit } from "../../src/hosts/audit/commands.ts";
import { forkSession } from "../../src/sdk/fork.ts";
import { BIN, bash, call, scratch } from "../support/index.ts";
import { newKey, pack, unpack } from "./forger.mjs";

const PRIVATE = "Ada Lovelace Byron lives at 12 Engine Row";

/** A session in which the model reads something private, and then lists more of it than fits in a result. */
async function worked() {
  const box = scratch({ "people.txt": PRIVATE });
  const spill = bash('yes "$(cat people.txt)" | head -2000');
  const model = await box.model([call("read", { path: "people.txt" }), spill, "Seen."]);
  const session = await box.start({ price: "3,15", budget: "1" });
  await session.send("Look at the people.");
  await session.close();
  const results = session.state.events.filter(({ kind }) => kind === "result").map(({ seq }) => seq);
  const verdicts = async (...args: string[]) => {
    const { code, stdout } = await box.sworn(["verify", "--json", ...args]);
    return { code, ...JSON.parse(stdout).claims };
  };
  const stored = () =>
    readdirSync(box.path("~/.local/share/sworn/sessions"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
      .join("");
  return { box, model, session, id: session.id, results, verdicts, stored };
}

test("verify says what holds and whose key it used, and names the first bad event", async () => {
  const { box, results, verdicts } = await worked();
  const { code, stdout } = await box.sworn(["verify"]);
  expect(stdout).toMatch(
    /own key is trusted.*integrity +verified.*exchanges +self-attested +3 of 3.*budget +self-attested/s,
  );
  expect(code).toBe(0);
  expect((await verdicts("--require", "integrity", "--require", "budget")).code).toBe(1);
  expect(await box.sworn(["verify", "--require", "truth"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not a claim"),
  });

  const record = readFileSync(box.recordPath(), "utf8");
  writeFileSync(box.recordPath(), record.replace("Engine Row", "Engine Way"));
  expect(await verdicts()).toMatchObject({ code: 1, integrity: { status: "failed", event: results[0] } });
  writeFileSync(box.recordPath(), `${record}{"header":{"se`);
  expect((await verdicts()).integrity.cause).toContain("A crash looks the same");
  writeFileSync(box.recordPath(), record);
  rmSync(box.recordPath().replace(".jsonl", ""), { recursive: true });
  expect((await verdicts()).integrity).toMatchObject({ status: "failed", cause: expect.stringContaining("missing") });
});

test("an auditor checks a bundle with one file and a trust file, and what is withheld is not in it", async () => {
  const { box, results, verdicts } = await worked();
  box.write("trust.jsonc", (await box.sworn(["verify", "--print-trust"])).stdout);
  await box.sworn(["export", "--out", "all.sworn"]);
  expect(box.read("all.sworn").split(PRIVATE).length).toBeGreaterThan(2000);
  copyFileSync(join(BIN, "../assets/sworn-verify.mjs"), box.path("verify.mjs"));
  const args = ["verify.mjs", "all.sworn", "--trust", "trust.jsonc", "--require", "integrity"];
  expect(execFileSync(process.execPath, args, { cwd: box.cwd, encoding: "utf8" })).toContain("3 of 3 requests");
  const stranger = await scratch().sworn(["verify", box.path("all.sworn")]);
  expect(stranger).toMatchObject({ code: 1, stdout: expect.stringContaining("a key that is not trusted") });

  const { stdout } = await box.sworn(["export", "--out", "some.sworn", "--withhold", results.join(",")]);
  expect(stdout).toContain("may quote");
  expect(box.read("some.sworn")).not.toContain("Ada Lovelace");
  expect(box.read("some.sworn")).not.toMatch(/"body":\{"salt"/);
  expect(await verdicts("some.sworn")).toMatchObject({
    code: 0,
    integrity: { status: "verified" },
    exchanges: { status: "withheld" },
    budget: { status: "self-attested" },
  });
  expect(await box.sworn(["export", "--withhold", "custmers"])).toMatchObject({ code: 2 });
});

test("a body or blob that holds a secret is withheld unless asked for, and so is a label", async () => {
  const token = `ghp_${"aB3dE5gH7".repeat(4)}`;
  const box = scratch();
  await box.model(["Hello.", `Use ${token}`, "Noted."]);
  const session = await box.start();
  await session.send("Hello.");
  const output = await session.blobs.put(Buffer.from(`key: ${token}`));
  session.main.append({ kind: "subresult", body: { call: "own", status: "ok", text: "saved", output } });
  await session.send("Which key?");
  await session.send(PRIVATE, { labels: ["customers"] });
  await session.close();
  expect((await box.sworn(["export", "-o", "a", "--withhold", "customers"])).stdout).toContain("A secret is in");
  expect(box.read("a")).not.toMatch(/ghp_|Ada Lovelace|Noted\./);
  expect(box.read("a")).toContain("Which key?");
  expect((await box.sworn(["verify", "a"])).code).toBe(0);
  await box.sworn(["export", "-o", "b", "--keep-secrets"]);
  expect(box.read("b").split(token)).toHaveLength(3);
  const reply = session.state.events.find(({ body }) => JSON.stringify(body).includes(token))!;
  expect(await box.sworn(["prove", session.id, `${reply.seq}`])).toMatchObject({ code: 1, stdout: "" });
});

test("erase removes bodies, blobs, torn bytes and copies in forks, and the session goes on and verifies", async () => {
  const { box, model, id, results, verdicts, stored } = await worked();
  const fork = await forkSession(box.agent(), id);
  await fork.close();
  await box.sworn(["export", fork.id, "-o", "fork.sworn", "--withhold", results.join(",")]);
  expect(box.read("fork.sworn")).not.toContain("Ada Lovelace");
  expect((await verdicts("fork.sworn")).integrity.notes.join()).toContain(`Forked from session ${id}`);

  appendFileSync(box.recordPath(id), `{"header":${PRIVATE}`);
  await box.sworn(["erase", id, results.join(","), "--dry-run"]);
  expect(stored()).toContain("Ada Lovelace");
  expect(await box.sworn(["erase", id, ...results.map(String), "--reason", "asked"])).toMatchObject({ code: 0 });
  expect(stored()).not.toContain("Ada Lovelace");

  expect((await box.run("--session", id, "--price", "3,15", "And now?")).code).toBe(0);
  expect(model.requests.at(-1)!.raw.toString()).not.toContain("Ada Lovelace");
  expect(await verdicts(id)).toMatchObject({
    code: 0,
    integrity: { status: "verified" },
    exchanges: { data: { rebuilt: 1 } },
  });
  expect((await verdicts(fork.id)).code).toBe(0);
  expect(await box.sworn(["erase", id, "0"])).toMatchObject({ code: 2 });
});

test("a fork of a damaged session verifies, and one that changes its parent's history does not", async () => {
  const { box, id, verdicts } = await worked();
  writeFileSync(box.recordPath(id), readFileSync(box.recordPath(id), "utf8").replace("Seen.", "Sold."));
  const fork = await forkSession(box.agent(), id);
  await fork.close();
  await box.sworn(["export", fork.id, "-o", "fork.sworn"]);
  for (const target of [fork.id, "fork.sworn"]) expect((await verdicts(target)).integrity.status).toBe("verified");

  const events = unpack(readFileSync(box.recordPath(fork.id)));
  const message = events.find(({ kind }) => kind === "message");
  message.body.text = "Sell the people.";
  writeFileSync(box.recordPath(fork.id), pack(events, newKey()));
  expect((await verdicts(fork.id)).integrity).toMatchObject({ status: "failed", event: message.seq });
});

test("a proof shows one event and nothing else", async () => {
  const { box, id, results, verdicts } = await worked();
  box.write("one.tlog-proof", (await box.sworn(["prove", id, `${results[0]}`])).stdout);
  expect(await verdicts("one.tlog-proof")).toMatchObject({
    code: 0,
    integrity: { data: { body: expect.stringContaining(PRIVATE) } },
  });
  await box.sworn(["prove", id, `${results[0]}`, "--no-body", "--out", "bare.tlog-proof"]);
  expect((await verdicts("bare.tlog-proof")).integrity).toMatchObject({
    status: "verified",
    notes: ["Its body is withheld."],
  });
  expect(await box.sworn(["prove", id, "999"])).toMatchObject({ code: 2 });
});

test("/verify and /export work in an open session", async () => {
  const box = scratch();
  await box.model(["Hello."]);
  const session = await box.start({ plugins: [audit()] });
  await session.send("Hello.");
  expect(await session.command("/verify")).toContain("Verified: integrity");
  await session.command("/export out.sworn");
  expect(box.read("out.sworn")).toContain("Hello.");
});
