import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { decodeText, parseMarkdown } from "../../src/plugin/front-matter.ts";
import { fillTemplate } from "../../src/plugin/templates.ts";
import { todosOf } from "../../src/plugin/todo.ts";
import { bodies, scratch } from "../support/index.ts";
import { driven } from "./support.ts";

const skill = (description: string, body = "Body.", more = "") =>
  `---\ndescription: ${description}\n${more}---\n${body}\n`;

test.each([
  ["---\ndescription: Use when: x\n---\nBody", "Use when: x"],
  ["\ufeff\r\n--- \r\nDescription : 'it''s'\r\n\r\n---\r\n\r\nBody\r\n", "it's"],
  ["---\rdescription: >-\r  two\r  lines\r---\rBody", "two lines"],
  ["---\ndescription: Use when: x\n  and y\n---\nBody", "Use when: x\n  and y"],
  ["---\n# note\ndescription: plain # note\n---\nBody", "plain"],
  ["---\ndescription: [a] [b]\n---\nBody", "[a] [b]"],
  ["---\ndescription:\n- a\n- b\n---\nBody", ["a", "b"]],
])("front matter %j", async (text, description) => {
  expect(await parseMarkdown(decodeText(Buffer.from(text)))).toEqual({ fields: { description }, body: "Body" });
});

test("instructions run from the user's to the nearest, and a change only extends the request", async () => {
  const box = scratch({
    "~/.config/sworn/AGENTS.md": "USER",
    "../AGENTS.md": "OUTSIDE",
    "AGENTS.md": "\ufeffROOT\r\nRULE",
    "CLAUDE.md": "SHADOWED",
    "app/claude.md": "NEAR",
  });
  box.commit();
  const model = await box.model([]);
  const session = await box.start({ cwd: box.path("app") });
  await session.send("hi");
  const [system] = model.requests[0].body.messages;
  expect(system.content).toMatch(/USER.*>\nROOT\nRULE.*NEAR/s);
  expect(system.content).not.toMatch(/OUTSIDE|SHADOWED/);
  box.write("app/claude.md", "NEWER");
  await session.send("again");
  expect(model.requests[1].body.messages[0]).toEqual(system);
  expect(String(model.requests[1].raw)).toContain("NEWER");
});

test("40 KB of instructions load whole; past the limit the farthest is cut, and both sides are told", async () => {
  const rules = (word: string) => `${`${word} rule\n`.repeat(4000)}${word} END`;
  const { sent, notices } = await driven({ "AGENTS.md": rules("near"), "~/.config/sworn/AGENTS.md": rules("user") });
  const text = await sent();
  expect(text).toContain("near END");
  expect(text).not.toContain("user END");
  expect(text).toMatch(/sworn\/AGENTS.md is cut after/);
  await sent();
  expect(notices.filter((notice) => /is cut after/.test(notice))).toHaveLength(1);
});

test("a project's links cannot bring in what the sandbox hides", async () => {
  const files = {
    "~/.ssh/SKILL.md": "HIDDEN",
    ".agents/skills/a/x": "",
    ".claude/commands/x": "",
    "docs/ok/SKILL.md": "FINE",
  };
  const { sent, notices, session } = await driven(files, {}, (box) => {
    for (const link of ["AGENTS.md", ".agents/skills/a/SKILL.md", ".claude/commands/leak.md"]) {
      symlinkSync(box.path("~/.ssh/SKILL.md"), box.path(link));
    }
    symlinkSync(box.path("~/.ssh"), box.path(".agents/skills/b"));
    symlinkSync(box.path("docs/ok"), box.path(".agents/skills/ok"));
  });
  const text = await sent();
  expect(text).not.toContain("HIDDEN");
  expect(text).toContain("- ok: FINE");
  expect(notices.filter((notice) => /was not loaded/.test(notice))).toHaveLength(4);
  expect(session.commands.map(({ name }) => name)).not.toContain("leak");
});

test("a skill costs a line until it is used, the nearest wins, and a bad one is named", async () => {
  const files = {
    ".agents/skills/ship/SKILL.md": `\ufeff${skill("Near one", "SHIP STEPS").replaceAll("\n", "\r\n")}`,
    "~/.agents/skills/ship/SKILL.md": skill("Far one"),
    "~/.claude/skills/group/Lint/skill.md": skill("Lints"),
    ".claude/skills/manual/SKILL.md": skill("By hand", "MANUAL $1 $ARGUMENTS", "disable-model-invocation: true\n"),
    ".claude/skills/broken/SKILL.md": "---\nname: broken\n",
    "~/brought/extra/SKILL.md": skill("From a plugin"),
  };
  const plugins = [{ name: "mine", setup: ({ paths }) => ({ resources: { skills: [`${paths.home}/brought`] } }) }];
  const { sent, use, notices, session, last } = await driven(files, { plugins });
  const text = await sent();
  expect(text).toContain("- extra: From a plugin\n- lint: Lints\n- ship: Near one");
  expect(text).not.toMatch(/SHIP STEPS|Far one|By hand/);
  expect(notices.filter((notice) => /was not loaded/.test(notice))).toEqual([
    expect.stringMatching(/broken\/SKILL.md was not loaded: its front matter never ends/),
  ]);
  expect((await use("skill", { name: "ship" })).text).toContain("SHIP STEPS");
  expect((await use("skill", { name: "manual" })).status).toBe("error");
  await session.command("/manual now");
  expect(last()).toContain("MANUAL $1 now");
});

test("many skills keep every name within a bounded prompt", async () => {
  const names = Array.from({ length: 200 }, (_, n) => `s${n}`);
  const files = Object.fromEntries(
    names.map((name) => [`.agents/skills/${name}/SKILL.md`, skill("word ".repeat(150))]),
  );
  const text = await (await driven(files)).sent();
  expect(text.match(/^- s\d+: word/gm)).toHaveLength(200);
  expect(text.length).toBeLessThan(36_000);
});

test("an active skill and the task list come back once after a summary, and after a resume", async () => {
  const agent = await driven({ ".agents/skills/ship/SKILL.md": skill("Ships", "SHIP STEPS") });
  await agent.use("skill", { name: "ship" });
  await agent.use("todo", { items: [{ text: "first", status: "completed" }, { text: "second" }] });
  await agent.resume();
  expect(todosOf(agent.session.main.state)[1]).toEqual({ text: "second", status: "pending" });
  agent.summarise();
  await agent.sent();
  expect((await agent.sent()).match(/SHIP STEPS|- \[ \] second/g)).toEqual(["SHIP STEPS", "- [ ] second"]);
});

test("a template is a command, and never replaces one", async () => {
  const files = {
    ".claude/commands/git/fix.md": skill("Fixes", "Fix $1 in $2, for $5.00"),
    ".agents/prompts/memory.md": "X",
  };
  const { session, notices } = await driven(files);
  await session.command('/git:fix "the $2 bug" main.ts quickly');
  expect(bodies(session, "message")[0].text).toBe("Fix the $2 bug in main.ts, for $5.00\n\nquickly");
  expect(notices.filter((notice) => /gives no command/.test(notice))).toEqual([
    expect.stringMatching(/\/memory exists/),
  ]);
  expect(fillTemplate("Review.", "a  b", true)).toBe("Review.\n\na  b");
});

test("memory lasts across sessions, with its labels", async () => {
  const { use, box, session, last, model } = await driven();
  await use("memory", { name: "build", text: "Use make.\nDetails." });
  expect((await use("memory", { name: "../x", text: "x" })).status).toBe("error");
  await session.send("x", { labels: ["private"] });
  await use("memory", { name: "deal", text: "PRICE" });
  const next = await box.start();
  await next.send("hi");
  expect(model.requests.at(-1)?.body.messages[0].content).toContain("- build: Use make.\n- deal: (labelled)");
  expect(last()).not.toMatch(/Details|PRICE/);
  expect((await next.main.call("memory", { name: "deal" })).text).toBe("PRICE");
  expect(next.main.state.labels).toEqual(["private"]);
  await use("memory", { name: "deal", delete: true });
  expect(await next.command("/memory")).not.toContain("deal");
});

test("ask is offered only when somebody can answer", async () => {
  expect(await (await driven()).sent()).not.toContain("ask:");
  const { session, use } = await driven({}, { interactive: true });
  session.watch((update) => {
    if (update.type !== "event" || update.event.kind !== "question") return;
    session.answer(update.event.seq, { allow: true, by: "user", text: "blue" });
  });
  expect((await use("ask", { question: "Colour?", options: ["red", "blue"] })).text).toBe("The user answered: blue");
});
