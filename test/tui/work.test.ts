// A user's day, through a real terminal.
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { LocalLive } from "../../src/hosts/live/local.ts";
import { liveIds, serveLive } from "../../src/hosts/live/socket.ts";
import { bash, call, scratch } from "../support/index.ts";
import { chat, ctrl, held, KEY, saying, terminal } from "./terminal.ts";

const sent = (model: any) => JSON.stringify(model.requests.at(-1).body.messages);
const write = (content: string) => call("write", { path: "a.txt", content });

test("fixes a fault, undoes it, leaves, and resumes with the printed command", async () => {
  const box = scratch({ "sum.js": "console.log(2 - 1);\n" });
  box.commit();
  const edit = call("edit", { path: "sum.js", old: "2 - 1", new: "2 + 1" });
  const { tty, model } = await chat(box, [
    { ...edit, reasoning: "Wrong sign.\nSecond thought." },
    bash("node sum.js; seq 50 70"),
    "It **adds** now.",
  ]);
  await tty.send("Fix the sum");
  await tty.see(/✓ Done .* 3 steps · 1 file changed/);
  expect(tty.all()).toMatch(/1 - console.log\(2 - 1\);\n +1 \+ console.log\(2 \+ 1\);/);
  expect(tty.all()).toContain("It adds now.");
  expect(tty.all()).toContain("… 17 earlier lines");
  await tty.see(/scripted · .*% of 128k · cost unknown +sandbox · \w+ · ✓ \d+ signed/);
  tty.press(ctrl("o"));
  await tty.see("│ 3\n  │ 50");
  tty.press(ctrl("t"));
  await tty.see("  Wrong sign.\n  Second thought.");

  await tty.send("/undo");
  await tty.see("› /undo\n");
  expect(box.read("sum.js")).toContain("2 - 1");
  tty.press(ctrl("d"));
  expect(await tty.exited).toBe(0);

  const [, words] = /To go on: sworn (.*)/.exec(tty.all());
  const again = terminal(box, words.split(" "));
  await again.see("It adds now.");
  again.press(KEY.up);
  await again.see("│ › Fix the sum");
  again.press(KEY.enter);
  await again.see(/Done[\s\S]*Done/);
  expect(sent(model)).toContain("It **adds** now.");
});

test("steers, queues, and edits the queue", async () => {
  const step = held(bash("true"));
  const { tty, model } = await chat(scratch(), [step, "first", "second"], ["start the work"]);
  await tty.see("Waiting for the model");
  await tty.send("use tabs");
  await tty.see("next step use tabs");
  await tty.send("then lnt", KEY.altEnter);
  await tty.see("next turn then lnt");
  tty.press(KEY.altUp);
  await tty.see("│ › then lnt");
  tty.press("\x7f\x7fint");
  await tty.see("│ › then lint");
  tty.press(KEY.altEnter);
  await tty.see("next turn then lint");
  step.release();
  await tty.see(/second\n\n✓ Done/);
  const [, steered, queued] = model.requests.map(({ raw }) => String(raw));
  expect([steered.includes("use tabs"), steered.includes("then l")]).toEqual([true, false]);
  expect([queued.includes("then lint"), queued.includes("then lnt")]).toEqual([true, false]);
});

test("cancel keeps what was said, returns what waited, and stops a command", async () => {
  const { tty } = await chat(scratch(), [saying("Half an answer"), bash("echo begun; sleep 600")], ["start it"]);
  await tty.see("Half an answer");
  await tty.send("later", KEY.altEnter);
  await tty.see("next turn later");
  tty.press(KEY.escape);
  await tty.see(/Half an answer\n\n■ Cancelled[\s\S]*│ › later/);
  tty.press(KEY.enter);
  await tty.see("│ begun");
  tty.press(ctrl("c"));
  await tty.see(/sleep 600 · cancelled[\s\S]*■ Cancelled/);
});

test("approvals show their reason, can be remembered, and take words in place of a yes", async () => {
  const box = scratch();
  const online = (command: string) => call("bash", { command, network: true, reason: "to fetch" });
  const ask = call("ask", { question: "Which one?", options: ["Red", "Blue"] });
  const { tty, model } = await chat(
    box,
    [online("touch one"), online("touch one"), online("mkdir two"), ask],
    ["start it"],
  );
  await tty.see("The model says: to fetch");
  expect(existsSync(box.path("one"))).toBe(false);
  tty.press(KEY.down + KEY.enter);
  await tty.see("│ bash: mkdir two");
  tty.press("not that");
  await tty.see("❯ not that");
  tty.press(KEY.enter);
  await tty.see("❯ Red");
  expect(model.requests.at(-1).result).toContain("not that");
  tty.press(KEY.down + KEY.enter);
  await tty.see("✓ Done");
  expect(model.requests.at(-1).result).toContain("Blue");
  expect([existsSync(box.path("one")), existsSync(box.path("two"))]).toEqual([true, false]);
  expect(tty.all()).toContain("Allowed for this session");
});

test("going back in the history offers to put the files back, and the branch that was left stays", async () => {
  const box = scratch();
  box.commit();
  const { tty, model } = await chat(
    box,
    [write("one"), "Wrote one", write("two"), "Wrote two", "Other way"],
    ["first task"],
  );
  await tty.see("Wrote one\n\n✓ Done");
  await tty.send("second task");
  await tty.see("Wrote two\n\n✓ Done");
  tty.press(KEY.escape + KEY.escape);
  await tty.see("History");
  tty.press("second");
  await tty.see("❯ You: second task");
  tty.press(KEY.enter);
  await tty.see("Put the files back too");
  tty.press(KEY.enter);
  await tty.see("│ › second task");
  await tty.gone("Wrote two");
  expect(box.read("a.txt")).toBe("one");
  tty.press(" again\r");
  await tty.see("Other way\n\n✓ Done");
  expect(sent(model)).not.toContain("Wrote two");

  await tty.send("/tree");
  await tty.see(/│ You: second task .*\n.*│ +↳ Wrote two/);
  tty.press("wrote two\r");
  await tty.see("Put the files back too");
  tty.press(KEY.enter);
  await tty.gone("Other way");
  await tty.until(() => /^! .*a\.txt/m.test(tty.all()));
  expect(box.read("a.txt")).toBe("two");
});

test("files, shell lines and commands: only what is meant reaches the model", async () => {
  const box = scratch({ "docs/my notes.md": "NOTED" });
  const { tty, model } = await chat(box, ["Read it"]);
  await tty.send("/frobnicate now");
  await tty.see("There is no command /frobnicate");
  await tty.send("!echo TOLD$((1+1))");
  await tty.see(/● bash .*\n +│ TOLD2/);
  await tty.send("!!echo PRIVATE$((1+1))");
  await tty.see("│ PRIVATE2");
  tty.press("/etc/x is like @not");
  await tty.see("→ docs/my notes.md");
  tty.press("\t");
  await tty.see('@"docs/my notes.md"');
  tty.press(KEY.enter);
  await tty.see(/Attached: docs\/my notes.md[\s\S]*Done/);
  expect(model.requests).toHaveLength(1);
  expect(sent(model)).toMatch(/TOLD2.*\/etc\/x is like.*NOTED/);
  expect(sent(model)).not.toMatch(/frobnicate|PRIVATE/);
  await tty.send("/copy");
  await tty.until(() => tty.raw.includes(`\x1b]52;c;${btoa("Read it")}\x07`));
});

test("starts, forks and picks sessions, and changes the model and the effort", async () => {
  const { tty, model } = await chat(scratch(), ["Alpha", "Beta", "Gamma"], ["first task"]);
  await tty.see("✓ Done");
  await tty.send("/model other");
  await tty.see("\n  other · ");
  tty.press("\x1b[Z");
  await tty.see("\n  other · off");
  await tty.send("/clear");
  await tty.gone("Alpha");
  await tty.send("second task");
  await tty.see("Beta\n\n✓ Done");
  expect([model.requests[1].body.model, sent(model).includes("Alpha")]).toEqual(["other", false]);
  await tty.send("/resume");
  await tty.see("Sessions");
  tty.press("first\r");
  await tty.see("Alpha");
  const before = tty.raw.length;
  await tty.send("/fork");
  await tty.until(() => tty.raw.includes("Alpha", before));
  await tty.send("/sessions");
  await tty.see(/first task[\s\S]*Sessions[\s\S]*first task[\s\S]*first task/);
});

test("a second terminal joins a running session, answers for it, and takes it over", async () => {
  const box = scratch();
  const { tty, flags } = await chat(
    box,
    [call("ask", { question: "Go on?", options: ["Surely"] }), "Went on"],
    ["start it"],
  );
  await tty.see("❯ Surely");
  await expect.poll(() => liveIds(box.agent().paths).length > 0).toBe(true);
  // It would not obey these flags, so it must not be joined.
  const flagged = terminal(box, ["-c", "--sandbox", "read-only", ...flags]);
  expect(await flagged.exited).toBe(1);
  const second = terminal(box, ["-c"]);
  await second.see(/run by another process[\s\S]*❯ Surely/);
  second.press(KEY.enter);
  await tty.see("Went on\n\n✓ Done");
  tty.press(ctrl("d"));
  await second.gone("run by another process");
  await second.send("more");
  await second.see(/Went on[\s\S]*done\n\n✓ Done/);
});

test("a subagent's work shows under its call, and can be watched", async () => {
  const box = scratch();
  await box.model([call("delegate"), bash("echo inner"), saying("The helper speaks")]);
  const run = async (_, { lane, call }) =>
    (await lane.session.lane("helper", { from: { lane: "main", call } }).send("its task")).text;
  const agent = box.agent({ tools: [{ name: "delegate", description: "Delegates.", input: { type: "object" }, run }] });
  const session = await agent.start();
  onTestFinished(() => session.close());
  onTestFinished(() =>
    session
      .lane("helper")
      .cancel()
      .then(() => {}),
  );
  const live = new LocalLive(agent, session);
  await live.submit({ text: "the main task" });
  onTestFinished(await serveLive(live, agent.paths, session.id));
  const tty = terminal(box, ["-c"]);
  await tty.see("│ helper · 1 step · bash echo inner");
  await tty.send("/lanes");
  await tty.see("the conversation");
  tty.press(KEY.down + KEY.enter);
  await tty.see(/lane helper[\s\S]*its task[\s\S]*The helper speaks/);
  tty.press(KEY.escape);
  await tty.see("the main task");
  expect(session.main.busy).toBe(true);
});
