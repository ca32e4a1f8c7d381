import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { openRepository } from "../../src/hosts/audit/repository.ts";
import { primitives } from "../../src/plugin/primitives.ts";
import { verify } from "../../src/verify/verify.ts";
import { BIN, bash, call, scratch } from "../support/index.ts";
import { newKey, pack, unpack } from "../verify/forger.mjs";

const LINES = Array.from({ length: 20 }, (_, n) => `line ${n}\n`).join("");
const edit = (old: string, text: string, path = "a.txt") => call("edit", { path, old, new: text });

function project(files = {}) {
  const box = scratch({ "a.txt": LINES, "b.txt": "b\n", ...files });
  box.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  box.commit();
  const claim = async (...args: string[]) => {
    const { code, stdout } = await box.sworn(["verify", "--json", ...args]);
    return { code, ...JSON.parse(stdout).claims.edits };
  };
  return Object.assign(box, { claim });
}

test("calls replay in any spelling, and what a command did is listed as observed", async () => {
  const box = project();
  await box.model([
    call("str_replace", { file_path: box.path("a.txt"), old_string: "line 3\n", new_string: "three\n" }),
    edit("missing", "x"),
    call("use", { tool: "write", args: { path: "./new/c.txt", content: "c\n" } }),
    bash("echo shell >> a.txt; chmod +x b.txt"),
  ]);
  await box.run("Tidy up");
  expect((await box.sworn(["commit"])).code).toBe(0);
  expect(box.git("log", "-1", "--format=%s|%(trailers:key=Sworn-Session)")).toMatch(
    /^Tidy up\|Sworn-Session: \w+ \d+ \S{44}$/,
  );
  expect(box.git("status", "--porcelain")).toBe("");
  expect(await box.claim("--commit", "HEAD")).toMatchObject({
    code: 0,
    status: "self-attested",
    data: {
      files: ["a.txt", "b.txt", "new/c.txt"],
      observed: [
        { path: "a.txt", lines: ["+shell"] },
        { path: "b.txt", where: "mode 100755" },
      ],
    },
  });
});

test("any other hunk, file or mode in the commit fails the claim, as does a wrong trailer", async () => {
  const box = project();
  await box.model([edit("line 3\n", "three\n")]);
  await box.run("go");
  await box.sworn(["commit"]);
  const [honest, message] = [box.git("rev-parse", "HEAD"), box.git("log", "-1", "--format=%B")];
  box.git("commit", "--amend", "-m", message.replace(/\S+$/, `${"A".repeat(43)}=`));
  expect(await box.claim("--commit", "HEAD")).toMatchObject({
    code: 1,
    cause: expect.stringContaining("not a checkpoint"),
  });

  box.write("a.txt", `${box.read("a.txt")}backdoor\n`);
  box.write("extra", "x\n");
  chmodSync(box.path("b.txt"), 0o755);
  box.git("add", "-A");
  box.git("commit", "--amend", "-m", message);
  const { code, status, notes } = await box.claim("--commit", "HEAD");
  expect([code, status]).toEqual([1, "failed"]);
  expect(notes.join("\n")).toMatch(/b\.txt mode 100755\n.*extra.*\+x\n.*a\.txt @@ -20,0 \+21,1 @@ \+backdoor/);
  expect((await box.claim("--commit", honest)).code).toBe(0);
  expect((await box.claim("--commit", "HEAD~")).notes[0]).toContain("lacks its recorded change");
  expect((await box.sworn(["verify", "--commit", "nothing"])).code).toBe(2);
});

test("changes that were there at the start stay out of the commit, or fail it", async () => {
  const box = project();
  box.write("a.txt", `${LINES}mine\n`);
  box.write("b.txt", "staged\n");
  box.git("add", "b.txt");
  await box.model([edit("line 3\n", "three\n")]);
  await box.run("go");
  await box.sworn(["commit"]);
  expect(box.git("status", "--porcelain")).toBe("M a.txt\nM  b.txt");
  expect(await box.claim("--commit", "HEAD")).toMatchObject({ code: 0, data: { observed: [] } });
  box.git("commit", "-a", "--amend", "--no-edit");
  expect((await box.claim("--commit", "HEAD")).data.others.map(({ lines }) => lines)).toEqual([
    ["-b", "+staged"],
    ["+mine"],
  ]);
});

test("a change that is tangled with the user's own is not committed", async () => {
  const box = project();
  box.write("b.txt", "mine\n");
  await box.model([edit("mine", "ours", "b.txt")]);
  await box.run("go");
  expect(await box.sworn(["commit"])).toMatchObject({ code: 1, stderr: expect.stringContaining("b.txt") });
  box.git("commit", "-am", "Both");
  expect((await box.claim("--commit", "HEAD")).status).toBe("failed");
});

test("an undone turn is left out, in a subfolder and over two commits", async () => {
  const box = project({ "app/a.txt": LINES, "app/b.txt": "b\n" });
  await box.model([edit("line 1\n", "one\n"), "done", edit("line 2\n", "two\n"), "done", edit("b", "B", "b.txt")]);
  await box.run("-C", "app", "go");
  await box.sworn(["commit", "-C", "app"]);
  await box.run("-C", "app", "--continue", "go");
  await box.sworn(["undo", "-C", "app"]);
  await box.run("-C", "app", "--continue", "go");
  await box.sworn(["commit", "-C", "app"]);
  expect(await box.claim("-C", "app", "--commit", "HEAD")).toMatchObject({
    code: 0,
    data: { files: ["app/a.txt", "app/b.txt"], observed: [] },
  });
  expect(await box.claim("-C", "app", "--commit", "HEAD~")).toMatchObject({ code: 0, data: { files: ["app/a.txt"] } });
});

test("a forged change is exposed although the record is signed again and the intent is made to fit", async () => {
  const box = project();
  await box.model([call("write", { path: "c.txt", content: "honest\n" })]);
  await box.run("go");
  writeFileSync(box.path("c.txt"), "forged\n");
  box.commit();
  const [events, forged, key] = [unpack(readFileSync(box.recordPath())), Buffer.from("forged\n"), newKey()];
  const change = events.find(({ kind }) => kind === "changes.files").body;
  change.data.sha256 = createHash("sha256").update(forged).digest("base64");
  events.find(({ kind }) => kind === "call").body.args = { path: "c.txt", content: "forged\n" };
  const blobs = {
    stream: async function* () {
      yield forged;
    },
  };
  const repository = await openRepository(box.cwd, "HEAD");
  const judge = async () =>
    (
      await verify(
        { record: pack(events, key), blobs, attachments: new Map(), repository },
        { keys: [key.text] },
        primitives,
      )
    ).claims;

  expect(await judge()).toMatchObject({
    integrity: { status: "verified" },
    edits: { status: "self-attested", data: { observed: [{ lines: ["-honest", "+forged"] }] } },
  });
  change.files[0].path = "../c.txt";
  expect((await judge()).edits.status).toBe("failed");
});

test("the single-file verifier checks a commit from a bundle, and fails it if the changes were withheld", async () => {
  const box = project();
  await box.model([edit("line 3\n", "three\n")]);
  await box.run("go");
  await box.sworn(["commit"]);
  box.write("~/trust", (await box.sworn(["verify", "--print-trust"])).stdout);
  const seq = unpack(readFileSync(box.recordPath())).findIndex(({ kind }) => kind === "changes.files");
  async function audit(...withhold: string[]) {
    const bundle = box.path(`~/${withhold.length}.sworn`);
    await box.sworn(["export", "--out", bundle, ...withhold]);
    const args = [
      join(BIN, "../assets/sworn-verify.mjs"),
      bundle,
      "--trust",
      box.path("~/trust"),
      "--commit",
      "HEAD",
      "--json",
    ];
    return JSON.parse(String(spawnSync(process.execPath, args, { cwd: box.cwd }).stdout)).claims.edits;
  }
  expect(await audit()).toMatchObject({
    status: "self-attested",
    data: { base: box.git("rev-parse", "HEAD~"), observed: [] },
  });
  expect((await audit("--withhold", String(seq))).status).toBe("failed");
});

test("with a notary's receipts the commit is verified, unless a command made one of its hunks", async () => {
  const box = project();
  const model = await box.model([edit("line 3\n", "three\n"), bash("cat a.txt"), "done", bash("echo shell >> a.txt")]);
  const notary = box.sworn([
    "notary",
    "--dir",
    box.path("~/notary"),
    "--port",
    "0",
    "--upstream",
    model.url,
    "--price",
    "1,1",
  ]);
  const url = await vi.waitFor(() => notary.output.stdout.match(/http:\S+/)[0], 20_000);
  const env = { SWORN_NOTARY_TOKEN: box.read("~/notary/token").trim() };
  async function work(...args: string[]) {
    const { code, stderr } = await box.sworn(["run", "--notary", url, "--model", "scripted", ...args], { env });
    expect(code, stderr).toBe(0);
    await box.sworn(["commit"]);
    return box.claim("--commit", "HEAD", "--trust", box.path("~/notary/trust"), "--require", "edits");
  }
  expect(await work("go")).toMatchObject({ code: 0, status: "verified" });
  expect(await work("--continue", "go")).toMatchObject({
    code: 1,
    status: "self-attested",
    data: { observed: [{ lines: ["+shell"] }] },
  });
});

test("calls replay under the root of their own time, after the checkout has moved", async () => {
  const box = project();
  const moved = join(box.root, "moved");
  const [first, second] = [box.path("a.txt"), join(moved, "a.txt")];
  await box.model([edit("line 3\n", "three\n", first), "done", edit("line 9\n", "nine\n", second), "done"]);
  const session = await box.start();
  await session.send("go");
  await session.close();
  cpSync(box.cwd, moved, { recursive: true });
  expect((await box.run("--session", session.id, "--cd", moved, "more")).code).toBe(0);
  expect(readFileSync(second, "utf8")).toMatch(/three.*nine/s);
  const claim = await box.claim(session.id);
  expect(claim.cause).toContain("The model's own calls give them.");
  expect(claim.data).toMatchObject({ files: ["a.txt"], observed: [] });
});
