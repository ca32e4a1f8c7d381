import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, call, scratch } from "../support/index.ts";
import { batchIn, jsonl } from "./support.ts";

test("a patch from a folder of a repository applies there, with binary files and odd names", async () => {
  const [seed, gone] = [randomBytes(5000), Buffer.from([0, 1])];
  const box = scratch({ "api/old.bin": gone, "api/logo.png": gone, "api/seed": seed, "api/crlf.txt": "a\r\nb" });
  box.write("tasks.jsonl", jsonl([{ id: "api", prompt: "go", cwd: "api" }]));
  box.commit();
  const edits = [
    "rm old.bin; cp seed logo.png; chmod +x logo.png; printf 'caf\\351\\n' > 'latin \"1\".txt'; printf c >> crlf.txt",
    "touch 'an empty'; ln -s seed link; for n in $(seq 60); do { printf '\\0'; head -c $n seed; } > $n.bin; done",
  ];
  const batch = batchIn(box, await box.model([bash(edits.join("; ")), "done"]));
  expect(await batch.run()).toMatchObject({ code: 0 });
  const tree = () => [box.git("add", "-A"), box.git("write-tree")][1];
  const worked = tree();
  const patch = box.path("tasks.out/patches/api.patch");
  box.git("reset", "--hard");
  const base = tree();
  box.git("-C", "api", "apply", patch);
  expect(readFileSync(box.path("api/logo.png"))).toEqual(seed);
  expect(tree()).toBe(worked);
  box.git("apply", "-R", patch);
  expect(tree()).toBe(base);
  expect((await box.sworn(["diff", "--cd", "api"])).stdout).toContain("+++ b/api/crlf.txt");
});

test("a result names its base commit, and the committed files that its patch lacks", async () => {
  const box = scratch({ "package.lock": "1", "node_modules/a": "1", "node_modules/same": "1" });
  box.commit();
  box.write(".gitignore", "*.lock\n");
  const base = box.commit();
  box.write("tasks.jsonl", jsonl([{ id: "a", prompt: "go", repo: ".", revision: "HEAD" }]));
  const batch = batchIn(box, await box.model([bash("echo 2 | tee package.lock node_modules/a"), "done"]));
  await batch.run();
  expect(batch.results()).toMatchObject([{ base, notes: ["Changed, and not in the patch: node_modules/a."] }]);
  expect(box.read("tasks.out/patches/a.patch")).toContain("+++ b/package.lock");
});

test("a secret leaves in no output, and the rest of the patch applies", async () => {
  const key = "k3y-that-is-long-enough-to-mask";
  const pem = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
  const box = scratch({ key, near: `${pem}old\n`, far: `${key}${"\n".repeat(9)}old\n` });
  box.env.MY_API_KEY = key;
  box.write("tasks.jsonl", jsonl([{ id: "a", prompt: "go", repo: ".", revision: "HEAD" }]));
  box.commit();
  const edits = "cp key copy; { printf '\\0'; cat key; } > binary; rm key; echo new | tee -a near far plain";
  const batch = batchIn(box, await box.model([bash(edits), `It is ${key}`]));
  expect(await batch.run()).toMatchObject({ code: 1, stderr: expect.stringContaining("from the patch of a.") });
  const [result] = batch.results();
  expect(result).toMatchObject({ withheld: 4, text: expect.stringContaining("It is [masked secret") });
  expect(result.notes[0].split(": ")[1].match(/\w+/g).sort()).toEqual(["binary", "copy", "key", "near"]);
  for (const name of ["patches/a.patch", "results.jsonl", "report.html"])
    expect(box.read(`tasks.out/${name}`), name).not.toContain(key);
  box.git("apply", "tasks.out/patches/a.patch");
  expect(box.git("status", "--porcelain")).toBe("M far\n?? plain");
});

test("what a label keeps from export is in neither the patch nor the result", async () => {
  const labels = { paths: { "hr.txt": ["hr"] }, sinks: { model: ["hr"] } };
  const box = scratch({ "hr.txt": "SALARY", "~/.config/sworn/config.jsonc": JSON.stringify({ labels }) });
  box.write("tasks.jsonl", jsonl([{ id: "a", prompt: "go", cwd: "." }]));
  const write = (path: string, content: string) => call("write", { path, content });
  const script = [write("open", "PUBLIC"), call("read", { path: "hr.txt" }), write("copy", "SALARY"), "It is SALARY"];
  await batchIn(box, await box.model(script)).run();
  for (const name of ["patches/a.patch", "results.jsonl", "report.html", "bundles/a.sworn"])
    expect(box.read(`tasks.out/${name}`), name).not.toContain("SALARY");
});

test("a short password in a URL withholds a file only if its diff shows that URL", async () => {
  const url = "https://app:admin@git.acme.com/app";
  const box = scratch({ "far.py": `url = "${url}"${"\n".repeat(9)}`, "near.py": `url = "${url}"\n` });
  box.write("tasks.jsonl", jsonl([{ id: "a", prompt: "go", repo: ".", revision: "HEAD" }]));
  box.commit();
  await batchIn(box, await box.model([bash("echo 'import admin' | tee -a far.py near.py"), "done"])).run();
  box.git("apply", "tasks.out/patches/a.patch");
  expect(box.git("status", "--porcelain", "*.py")).toBe("M far.py");
});

test.each([{ cwd: "." }, { repo: ".", revision: "HEAD" }, { repo: ".", revision: "HEAD~0" }])(
  "a binary patch applies in a SHA-256 repository, for the task %j",
  async (place) => {
    const box = scratch({ changed: "\0old", gone: "\0" });
    box.write("tasks.jsonl", jsonl([{ id: "a", prompt: "go", ...place }]));
    box.git("init", "--object-format=sha256");
    const base = box.commit();
    const batch = batchIn(box, await box.model([bash("rm gone; printf '\\0new' | tee changed > added"), "done"]));
    expect(await batch.run()).toMatchObject({ code: 0 });
    expect([base.length, batch.results()[0].base]).toEqual([64, base]);
    box.git("stash", "push", "--include-untracked", "--", ":!tasks.out");
    box.git("apply", "tasks.out/patches/a.patch");
    expect([box.read("changed"), box.read("added"), existsSync(box.path("gone"))]).toEqual(["\0new", "\0new", false]);
  },
);
