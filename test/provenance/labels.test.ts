import { mkdirSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { expandMentions } from "../../src/plugin/mentions.ts";
import { groupName } from "../../src/plugins/mcp/names.ts";
import { forkSession } from "../../src/sdk/fork.ts";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { project, ROW, SECRET } from "./support.ts";

const read = (path: string) => call("read", { path });
const statuses = (results: any[]) => results.map(({ status }) => status);

test("a hosted model gets labelled files by no spelling, link, search or copy, and works on with the rest", async () => {
  const box = await project({ "AGENTS.md": "Be brief." });
  symlinkSync("customers/a.csv", box.path("link.csv"));
  symlinkSync("customers", box.path("clients"));
  const session = await box.start("hosted");
  const spellings = [
    "customers/a.csv",
    "./x/../customers//a.csv",
    box.path("customers/a.csv"),
    "link.csv",
    "clients/a.csv",
    "@customers/a.csv",
    "customers",
  ];
  const reads = await box.turn(
    session,
    ...spellings.map(read),
    call("edit", { path: "link.csv", old: "4200", new: "1" }),
  );
  expect(new Set(statuses(reads))).toEqual(new Set(["denied"]));
  expect(reads[0].text).toContain("Data labelled customer may not go to model:");

  const [grep, glob, cat] = await box.turn(
    session,
    call("grep", { pattern: "ACCT" }),
    call("glob", { pattern: "*.csv" }),
    bash(
      "cat customers/a.csv link.csv c*/*; cp -r customers copy; mv customers moved; ln customers/a.csv hard; cat copy/* moved/* hard",
    ),
  );
  expect(grep.text).toContain("notes.md");
  expect(glob.text).not.toContain("a.csv");
  expect(cat.text).toContain("hidden from this command");
  const { text, ...options } = await expandMentions("See @customers/a.csv and @notes.md", session.main);
  await session.send(text, options);
  expect(box.hosted.heard()).toContain("Be brief.");
  expect(box.hosted.heard()).not.toContain(SECRET);
  expect(session.main.state.labels).toEqual([]);
  expect((await box.audit(session)).flows).toMatchObject({ status: "self-attested", data: { labels: [] } });
});

test("the policy holds in any letter case, for globs, from a subfolder, and where the folder is a link", async () => {
  const paths = { "Exports/": ["customer"], "*.csv": ["customer"], "./vault": ["customer"] };
  const box = await project({ "exports/x.txt": ROW, "app/deep/B.CSV": ROW, "store/v.txt": ROW }, { paths });
  symlinkSync("store", box.path("vault"));
  box.git("init", "-q");
  for (const cwd of [box.cwd, box.path("app")]) {
    const session = await box.start("hosted", { cwd });
    const files = ["exports/x.txt", "app/deep/B.CSV", "store/v.txt", "customers/a.csv"].map(box.path);
    const results = await box.turn(session, ...files.map(read), bash(`grep -r ACCT ${box.cwd}`));
    expect(statuses(results.slice(0, 4))).toEqual(Array(4).fill("denied"));
    expect(results[4].text).toContain("plain ACCT notes");
  }
  expect(box.hosted.heard()).not.toContain(SECRET);
});

test("instructions and skills that lead into a labelled path stay out of the prompt", async () => {
  const box = await project({ "customers/skill/SKILL.md": `---\ndescription: ${SECRET}\n---\nBody` });
  symlinkSync("customers/a.csv", box.path("AGENTS.md"));
  mkdirSync(box.path(".agents/skills"), { recursive: true });
  symlinkSync(box.path("customers/skill"), box.path(".agents/skills/one"));
  await box.turn(await box.start("hosted"));
  expect(box.hosted.heard()).not.toContain(SECRET);
});

test.each(["loose", "packed"])("git works without its copies of labelled files: %s", async (kind) => {
  const box = await project({ "customers/old.csv": `${ROW}old\n` });
  box.commit();
  box.git("rm", "-q", "customers/old.csv");
  box.commit();
  if (kind === "packed") box.git("gc", "-q");
  const session = await box.start("hosted");
  const [, , log, commit] = await box.turn(
    session,
    bash("git show HEAD:customers/a.csv; git show HEAD~:customers/old.csv; git log -p; git grep ACCT HEAD"),
    bash("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'; git archive HEAD | tar xO"),
    bash("git log --format=%s && git show HEAD:notes.md"),
    bash(
      "echo more >> notes.md; git diff; git add -A && git -c user.name=A -c user.email=a@example.com commit -qam More",
    ),
  );
  expect(box.hosted.heard()).not.toContain(SECRET);
  expect(log.text).toBe("Files\nFiles\nplain ACCT notes\n");
  expect(commit).toMatchObject({ status: "ok", text: expect.stringContaining("+more") });
  expect(box.git("show", "--name-status", "--format=")).toBe("M\tnotes.md");
  expect(box.git("fsck")).toBe("");

  box.write("notes.md", "loose\n");
  box.commit();
  const tidy = await box.start("hosted");
  await box.turn(tidy, bash("git prune-packed; git repack -d; git repack -adl; git gc --prune=now; git prune"));
  await tidy.close();
  expect(box.git("fsck")).toBe("");

  box.write("customers/late.csv", `${ROW}late\n`);
  box.commit();
  box.git("rm", "-q", "customers/late.csv");
  box.commit();
  await box.turn(session, bash("git show HEAD~:customers/late.csv; git show HEAD~"));
  expect(box.hosted.heard()).not.toContain(SECRET);

  const local = await box.start("local");
  expect((await box.turn(local, bash("git show HEAD:customers/a.csv")))[0].text).toBe(ROW);
  expect(local.main.state.labels).toEqual(["customer"]);
});

test("a labelled conversation reaches no hosted model by switching, compaction, resuming or forking", async () => {
  const box = await project();
  const session = await box.start("local");
  await box.turn(session, bash("ls; grep -r ACCT ."));
  expect(session.main.state.labels).toEqual([]);
  const clean = session.main.state.leaf as number;
  const { text, ...options } = await expandMentions("See @customers/a.csv", session.main);
  await session.send(text, options);
  expect(box.local.heard()).toContain(SECRET);

  const blocked = { reason: "blocked", message: expect.stringContaining("Nothing was sent") };
  await session.command("/model hosted/m");
  expect(await session.send("And now?")).toMatchObject(blocked);
  await session.command("/compact").catch(() => {});
  await session.command("/model local/m");
  await session.command("/compact");
  await session.command("/model hosted/m");
  expect(await session.send("And now?")).toMatchObject(blocked);
  await session.close();

  const fork = await forkSession(box.agent({ model: "hosted/m" }), session.id);
  expect(await fork.send("And here?")).toMatchObject(blocked);
  await fork.close();
  const resumed = await box.open({ model: "hosted/m" }, session.id);
  expect(await resumed.send("And here?")).toMatchObject(blocked);
  expect(box.hosted.requests).toEqual([]);

  await resumed.main.branch(clean);
  expect((await resumed.send("From before")).reason).toBe("done");
  expect(box.hosted.heard()).not.toContain(SECRET);
  expect((await box.audit(resumed)).flows).toMatchObject({ status: "self-attested", data: { labels: ["customer"] } });
  expect((await box.audit(fork)).flows.status).toBe("self-attested");
});

test("what a labelled session writes keeps the label in a new session, and on another branch", async () => {
  const box = await project({ ".gitignore": "out/\n", "customers/eu/b.csv": ROW, "docs/keep.md": "kept\n" });
  box.commit();
  const local = await box.start("local");
  await box.turn(local);
  const clean = local.main.state.leaf as number;
  const made = await box.turn(
    local,
    read("customers/a.csv"),
    call("write", { path: "docs/[id] report.md", content: ROW }),
    bash(
      "git status -s; mkdir out; cp -p customers/a.csv out/; cp -p customers/a.csv copy.txt; touch -t 200001010000 copy.txt; mv customers/eu moved",
    ),
    bash("cp customers/a.csv /tmp/x; cp customers/a.csv $XDG_CACHE_HOME/x; yes $(cat customers/a.csv) | head -5000"),
    bash("mkdir $XDG_CACHE_HOME/kept; cp customers/a.csv $XDG_CACHE_HOME/kept; chmod 555 $XDG_CACHE_HOME/kept"),
    call("memory", { name: "top", text: ROW }),
  );
  expect(new Set(statuses(made))).toEqual(new Set(["ok"]));
  const everything = `grep -r ACCT . $XDG_CACHE_HOME ${local.blobs.outputDir}; cat /tmp/x; git log --oneline`;

  await local.main.branch(clean);
  await local.command("/model hosted/m");
  await box.turn(local, bash(everything));
  await local.close();
  box.git("add", "copy.txt");
  box.git("commit", "-qm", "Copy");

  const hosted = await box.start("hosted");
  const paths = ["docs/[id] report.md", "out/a.csv", "copy.txt", "moved/b.csv", "docs/keep.md"];
  const results = await box.turn(
    hosted,
    ...paths.map(read),
    bash(`${everything}; git show; echo x > /tmp/x; cat /tmp/x`),
  );
  expect(statuses(results)).toEqual(["denied", "denied", "denied", "denied", "ok", "ok"]);
  expect(results[5].text).toContain("plain ACCT notes");
  box.hosted.queue.push(call("memory", { name: "top" }));
  await hosted.send("Recall");
  expect(box.hosted.heard()).not.toContain(SECRET);

  const again = await box.start("local");
  await box.turn(again, read("copy.txt"));
  expect(again.main.state.labels).toEqual(["customer"]);
  expect(await again.command("/labels")).toContain("copy.txt: customer");
  for (const session of [local, hosted, again]) expect((await box.audit(session)).flows.status).toBe("self-attested");
});

test("a file written just before a crash keeps the label", async () => {
  const box = await project();
  box.local.queue.push(bash("cp customers/a.csv copy.txt; echo > ready; sleep 60"));
  const run = box.sworn(["run", "-m", "local/m", "Copy it"]);
  await expect.poll(() => box.read("ready")).toBe("\n");
  run.child.kill("SIGKILL");
  await run;
  const results = await box.turn(await box.start("hosted"), read("copy.txt"), read("notes.md"));
  expect(statuses(results)).toEqual(["denied", "ok"]);
});

test("labelled data reaches no network, server or subagent that the policy does not list", async () => {
  const box = await project({}, { servers: { crm: ["customer"] }, sinks: { "mcp:crm": ["customer"] } });
  const ran: string[] = [];
  const tool = (name: string, access: any) => ({
    name,
    description: "A stand-in.",
    input: { type: "object" },
    readOnly: true,
    access: () => access,
    run: () => `${ran.push(name)}`,
  });
  const tools = [
    tool("mcp__crm__find", { sink: "mcp:crm" }),
    tool("mcp__wiki__post", { sink: "mcp:wiki" }),
    tool("task", { sink: "subagent" }),
    tool("fetch", { network: box.hosted.url }),
  ];
  const session = await box.start("local", { tools, allowNetwork: true, without: ["web"] });
  const post = `curl -s -d @customers/a.csv ${box.hosted.url}/chat/completions`;
  const results = await box.turn(
    session,
    bash("cat customers/a.csv"),
    call("mcp__wiki__post"),
    call("mcp__crm__find"),
    ...["mcp__crm__find", "mcp__wiki__post", "task", "fetch"].map((name) => call(name)),
    bash(post),
    call("bash", { command: post, network: true }),
  );
  expect(statuses(results)).toEqual(["error", "ok", "ok", "ok", ...Array(5).fill("denied")]);
  expect(ran).toEqual(["mcp__wiki__post", "mcp__crm__find", "mcp__crm__find"]);
  expect(box.hosted.requests).toEqual([]);
  expect(await session.find("flows")?.barred(["customer", "untrusted"], "telemetry")).toEqual(["customer"]);
  expect((await box.audit(session)).flows.data).toMatchObject({ sinks: { "mcp:crm": ["customer"] } });
});

test.each([
  ["crm", "crm"],
  ["acme.com/crm", "acme.com/crm"],
  ["acme.com/crm", "acme.com/*"],
  ["acme-internal-tools-crm-server", "acme-internal-tools-crm-server"],
])("all that the MCP server %s says has the labels of %s", async (name, pattern) => {
  const args = [fileURLToPath(new URL("../extensions/server.mjs", import.meta.url))];
  const options = { mcpServers: { [name]: { command: process.execPath, args } } };
  // In a tool's name, the first differs from the last case only by its hash.
  const servers = { "acme-internal-tools-wiki-server": [], [pattern]: ["customer"] };
  const box = await project({}, { servers, sinks: { [`mcp:${pattern}`]: ["customer"] } });
  const group = groupName(name);
  const calls = [call("use", { tool: group }), call(group, { resource: "note://plan" }), call(`${group}__echo`)];
  const hosted = await box.start("hosted", options);
  expect(statuses(await box.turn(hosted, ...calls))).toEqual(["denied", "denied", "denied"]);
  expect((await box.audit(hosted)).flows.data).toMatchObject({ labels: [] });

  const local = await box.start("local", options);
  expect(statuses(await box.turn(local, ...calls))).toEqual(["ok", "ok", "ok"]);
  expect(local.state.events.find(({ kind }) => kind === "result")?.labels).toEqual(["customer"]);
  expect((await box.audit(local)).flows).toMatchObject({
    status: "self-attested",
    data: { sinks: { [`mcp:${name}`]: ["customer"] } },
  });
});

test("a subagent's labels come back with its result", async () => {
  const box = await project({}, { sinks: { subagent: ["customer"] } });
  const task = {
    name: "task",
    description: "Starts a subagent.",
    input: { type: "object" },
    access: () => ({ sink: "subagent" }),
    run: async (_: any, { lane, call }: any) =>
      (await lane.session.lane("child", { from: { lane: lane.name, call } }).send("Look")).text,
  };
  const session = await box.start("local", { tools: [task] });
  await box.turn(session, call("task"), read("customers/a.csv"), SECRET);
  expect(session.main.state.labels).toEqual(["customer"]);
  expect((await box.audit(session)).flows.data).toMatchObject({ sinks: { subagent: ["customer"] } });
});

test("snapshots copy no labelled file", async () => {
  const box = await project();
  const session = await box.start("local");
  await box.turn(session, bash("echo new >> customers/a.csv; echo new >> notes.md"));
  expect(bodies(session, "changes.files").flatMap(({ files }) => files.map(({ path }: any) => path))).toEqual([
    "notes.md",
  ]);
});

test("a label that the policy does not mention blocks nothing, and no policy means no walls", async () => {
  const box = await project();
  const session = await box.start("hosted");
  expect((await session.send("From the web", { labels: ["untrusted"] })).reason).toBe("done");
  expect(statuses(await box.turn(session, bash("echo x > new.txt"), read("new.txt")))).toEqual(["ok", "ok"]);

  const plain = scratch({ "customers/a.csv": ROW });
  await plain.model([read("customers/a.csv")]);
  const free = await plain.start();
  await free.send("Read");
  expect([bodies(free, "result")[0].text, bodies(free, "call"), free.find("flows")]).toEqual([ROW, [], undefined]);
});

test("a mistaken policy is refused with its cause", async () => {
  const box = scratch();
  const start = (labels: any) => {
    box.write("~/.config/sworn/config.jsonc", JSON.stringify({ labels }));
    return box.start();
  };
  await expect(start({ sinks: { "model:ollama/*": ["a"] } })).rejects.toThrow("must be model:URL");
  await expect(start({ paths: { "~/data": ["a"] } })).rejects.toThrow("must be a path");
  await expect(start({ paths: { "*a*a*a*a*b": ["a"] } })).rejects.toThrow("up to 4 of");
  await expect(start({ paths: { data: ["two words"] } })).rejects.toThrow("must be a letter");
});

test("a labelled file of another project is hidden, and its name stays out of the record", async () => {
  const box = await project();
  await box.turn(await box.start("local"), bash("cp customers/a.csv report-on-jane.csv"));
  const cwd = box.path("~/other");
  mkdirSync(cwd, { recursive: true });
  const hosted = await box.start("hosted", { cwd, addDirs: [box.cwd] });
  const [{ text }] = await box.turn(hosted, bash(`cd ${box.cwd}; cat notes.* report-*`));
  expect(text).toContain("plain ACCT notes");
  expect(text).not.toContain(SECRET);
  expect(JSON.stringify(bodies(hosted, "call"))).not.toContain("report-on-jane");
});
