// Code that others wrote agrees with ours. .ci/checks/notary.sh builds it, into SWORN_GO_BIN.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { appendHead, headsFile, withoutIds } from "../../../src/plugin/heads.ts";
import { primitives } from "../../../src/plugin/primitives.ts";
import { askWitness } from "../../../src/plugin/witnesses.ts";
import { checkRecord } from "../../../src/proof/record.ts";
import { proveEvent } from "../../../src/verify/event-proof.ts";
import { eventLines } from "../../../src/verify/hollow.ts";
import { notarised } from "../../notary/support.ts";
import { call, scratch } from "../../support/index.ts";
import { steadyPort } from "../../support/port.ts";

const built = (name: string) => join(String(process.env.SWORN_GO_BIN), name);
const sumdb = (input: object) => spawnSync(built("sumdbcheck"), { input: JSON.stringify(input), encoding: "utf8" });

async function listening(handler: any) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as any).port}`;
}

function running(command: string, args: string[]) {
  const child = spawn(command, args);
  onTestFinished(() => void child.kill());
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  return () => log;
}

test("Go's sumdb accepts every checkpoint, receipt and inclusion proof of a session", async () => {
  const office = await notarised([call("read", { path: "a.txt" }), "Grüße, 世界"], {}, { "a.txt": "a\n" });
  await office.agent().run("read it");
  const bytes = readFileSync(office.box.recordPath());
  const { events, heads } = await checkRecord(primitives, bytes);
  const input = {
    keys: [heads[0].key, ...office.trust().notaries],
    leaves: [...eventLines(bytes)].map(({ line }) => line.header),
    checkpoints: heads.map(({ note }) => note),
    notes: events.flatMap(({ kind, body }: any) => (kind.startsWith("notary.") ? body.note : [])),
    proofs: events.map(({ seq }) => proveEvent(primitives, { bytes, heads }, seq, true)),
  };
  expect(sumdb(input)).toMatchObject({ status: 0, stdout: `${heads.length + 4 + events.length}\n` });
  expect(sumdb({ ...input, leaves: input.leaves.with(3, "another") }).status).toBe(1);
  expect(sumdb({ ...input, proofs: [input.proofs[2].replace("index 2", "index 3")] }).status).toBe(1);
  expect(sumdb({ ...input, notes: [input.notes[1].replace('"number":0', '"number":1')] }).status).toBe(1);
});

test("Go's sumdb accepts the heads log's consistency proofs", async () => {
  const agent = scratch().agent();
  const signer = await agent.withSeams(async (seams) => seams.use("signer"));
  const submissions: string[] = [];
  const address = await listening(async (request: any, response: any) => {
    submissions.push(await text(request));
    response.end("— recorder AAAAAAAA\n");
  });
  for (let round = 1, size = 0; round <= 40; round++) {
    for (let added = 0; added < 1 + ((round * round) % 23); added++) appendHead(agent.paths, `s${++size}`, "");
    await askWitness(agent.paths, signer, `http://${address}`);
  }
  const leaves = withoutIds(readFileSync(headsFile(agent.paths)))
    .toString()
    .trimEnd()
    .split("\n");
  expect(sumdb({ keys: [signer.key], leaves, submissions })).toMatchObject({ status: 0, stdout: "40\n" });
  expect(sumdb({ keys: [signer.key], leaves, submissions: [submissions[9].replace(/^old \d+/, "old 3")] }).status).toBe(
    1,
  );
});

test("litewitness cosigns the heads log, and the verifier takes its word", async () => {
  const box = scratch();
  await box.model([]);
  const [socket, identity, db] = ["agent", "identity", "witness.db"].map((name) => join(box.root, name));
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", identity]);
  await expect.poll(running("ssh-agent", ["-D", "-a", socket])).toContain("SSH_AUTH_SOCK");
  execFileSync("ssh-add", ["-q", identity], { env: { ...process.env, SSH_AUTH_SOCK: socket } });
  const fingerprint = execFileSync("ssh-keygen", ["-lf", identity], { encoding: "utf8" }).split(" ")[1];
  const address = `127.0.0.1:${await steadyPort()}`;
  const flags = ["-db", db, "-name", "witness.test", "-key", fingerprint, "-ssh-agent", socket, "-listen", address];
  const log = running(built("litewitness"), flags);
  // It says that it listens before it does.
  await expect.poll(() => fetch(`http://${address}`).then(Boolean)).toBe(true);
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ witnesses: [`http://${address}`] }));

  await box.run("one");
  expect(await box.sworn(["witness"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("does not know this log"),
  });
  const key = (await box.sworn(["witness", "--key"])).stdout.trim();
  const origin = ["-db", db, "-origin", key.split("+")[0]];
  execFileSync(built("witnessctl"), ["add-log", ...origin], { stdio: "ignore" });
  execFileSync(built("witnessctl"), ["add-key", ...origin, "-key", key], { stdio: "ignore" });
  box.write("~/trust", JSON.stringify({ keys: [key], witnesses: [/vkey="?([^\s"]+)/.exec(log())?.[1]] }));
  const check = () => box.sworn(["verify", "--trust", box.path("~/trust"), "--require", "witnessed"]);

  for (const prompt of ["two", "three", "four"]) {
    await box.run("--continue", prompt);
    expect(await box.sworn(["witness"])).toMatchObject({ code: 0 });
    expect(await check()).toMatchObject({ code: 0, stdout: expect.stringContaining("witness.test") });
  }
  // Another spelling of its URL has no saved state, so the witness's 409 must say where it stands.
  await box.run("--continue", "five");
  expect(await box.sworn(["witness", `http://${address}/`])).toMatchObject({ code: 0 });

  rmSync(box.path("~/.local/share/sworn/heads"), { recursive: true });
  await box.run("--continue", "six");
  expect(await box.sworn(["witness"])).toMatchObject({ code: 1, stderr: expect.stringContaining("another history") });
});

test("the notary serves TLS", async () => {
  const box = scratch();
  const model = await box.model(["over TLS"]);
  const [cert, key, dir] = ["cert.pem", "key.pem", "notary"].map((name) => join(box.root, name));
  const subject = ["-subj", "/CN=notary", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", cert, ...subject], {
    stdio: "ignore",
  });
  const notary = box.sworn([
    "notary",
    "--dir",
    dir,
    "--port",
    "0",
    "--upstream",
    model.url,
    "--tls-cert",
    cert,
    "--tls-key",
    key,
  ]);
  await expect.poll(() => notary.output.stdout).toContain("https://");
  const run = ["run", "--notary", /https\S+/.exec(notary.output.stdout)?.[0] as string, "hello"];
  box.env.SWORN_NOTARY_TOKEN = readFileSync(join(dir, "token"), "utf8");
  expect(await box.sworn(run)).toMatchObject({ code: 1, stderr: expect.stringContaining("certificate") });
  expect(await box.sworn(run, { env: { NODE_EXTRA_CA_CERTS: cert } })).toMatchObject({ code: 0, stdout: "over TLS\n" });
  notary.child.kill("SIGTERM");
  expect((await notary).code).toBe(0);
});
