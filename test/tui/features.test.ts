// What plugins bring, used through the terminal.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { call, scratch } from "../support/index.ts";
import { everything } from "../view/everything.ts";
import { reaching } from "../view/reaching.ts";
import { chat, ctrl, held, KEY, terminal } from "./terminal.ts";

test("a plugin's display, an MCP tool, a workflow, a job, a schedule and a plan", async () => {
  const { box, script } = await everything();
  const { tty } = await chat(box, script);
  await tty.send("go:@tools");
  await tty.see(/● roll\n {2}│ A die of 20 sides[\s\S]*● mcp__s__echo hello[\s\S]*Both answered\.\s+✓ Done/);
  const joined = terminal(box, ["-c"]);
  await joined.see("│ A die of 20 sides");
  joined.press(ctrl("o"));
  await joined.see("│ for the model");
  joined.press(ctrl("d"));

  await tty.send("go:@flow");
  await tty.see(/│ agent-[\d./]+ · 1 step · bash until[\s\S]*│ read a\.txt/);
  box.write("counted", "");
  await tty.see(/There are three[\s\S]*The workflow is over\.\s+✓ Done/);

  await tty.send("go:@job");
  await tty.see(/It builds\.\s+✓ Done/);
  box.write("built", "");
  await tty.see(/Job 1 exited with code 0[\s\S]*It built\.\s+✓ Done/);

  await tty.send("go:@later");
  await tty.see(/○ schedule Run the slow tests[\s\S]*Allow once/);
  tty.press(KEY.enter);
  await tty.see(/It is scheduled\.\s+✓ Done/);

  await tty.send("/plan");
  await tty.see("╭─ plan mode");
  await tty.send("go:@plan");
  await tty.see(/Carry out this plan\?[\s\S]*❯ Approve/);
  tty.press(KEY.enter);
  await tty.see(/It is written\.\s+✓ Done/);
  expect(box.read("b.txt")).toBe("b\n");
  await tty.send("/help");
  await tty.see("/agents [send NAME TEXT|wait NAME|cancel NAME|types]\n");
  tty.press(ctrl("d"));
  await tty.exited;
  expect((await box.sworn(["verify"])).code).toBe(0);
});

test("a child in the background is shown, watched, messaged and cancelled", async () => {
  const { box, script } = await everything();
  const { tty } = await chat(box, script);
  await tty.send("go:@send");
  await tty.see(/✓ Done[\s\S]*○ agent-[\d.]+ · 1 step · bash echo searching/);
  await tty.send("/lanes");
  await tty.see("working · Find the fault");
  tty.press(KEY.down + KEY.enter);
  await tty.see(/│ searching[\s\S]*ctrl\+c cancels[\s\S]*Message agent-/);
  await tty.send("now:@turn");
  await tty.see("↳ next step now:@turn");
  box.write("searched", "");
  await tty.see(/▌ now:@turn[\s\S]*│ turning/);
  tty.press(ctrl("c"));
  await tty.see(/agent-[\d.]+ is cancelled/);
  await tty.gone("/lanes watches one");
  expect(tty.visible()).toContain("A scout is out.");
  expect(tty.visible()).not.toContain("▌ now:@turn");
});

/** The program's clock stands still while the file `still` exists, so a busy machine cannot make a pause. */
const CLOCK = `const { now } = Date;
let held;
Date.now = () => (require("node:fs").existsSync("still") ? (held ??= now()) : now());`;

test("a question that comes while the user types waits for a pause, and takes none of the keys", async () => {
  const box = scratch({ "clock.cjs": CLOCK });
  const question = held(call("ask", { question: "Which one?", options: ["Red", "Blue"] }));
  const { tty } = await chat(box, [question], [], { env: { NODE_OPTIONS: "--require ./clock.cjs" } });
  await tty.send("ask me");
  box.write("still", "");
  tty.press("half a");
  await tty.see("│ › half a");
  question.release();
  await tty.see("A question waits until you pause");
  tty.press(" thought");
  await tty.see("│ › half a thought");
  expect(tty.visible()).not.toContain("❯ Red");
  rmSync(box.path("still"));
  await tty.see("❯ Red");
  tty.press(KEY.enter);
  await tty.see(/Answered: Red[\s\S]*half a thought/);
});

test("printing again keeps what the shell printed, and resizing adds no copy of the conversation", async () => {
  const { box } = await everything();
  const long = Array.from({ length: 60 }, (_, at) => `- item ${at}.`).join("\n");
  const shell = 'seq -f "earlier %g." 50; exec "$@"';
  const { tty } = await chat(box, ["Short.", long], [], { shell });
  const count = (text: string) => tty.all().split(text).length - 1;
  const resize = async (columns: number) => {
    const frames = tty.raw.length;
    tty.resize(columns, 30);
    await tty.until(() => tty.raw.includes(`m${"─".repeat(columns - 2)}╯`, frames) && /signed/.test(tty.visible()));
  };
  await tty.send("one");
  await tty.see(/✓ Done[\s\S]*signed/);
  const drawn = tty.raw.length;
  tty.press(ctrl("o"));
  await tty.until(() => tty.raw.includes("Short.", drawn));
  await resize(100);
  expect([count("earlier "), count("◆ Sworn"), count("Short.")]).toEqual([50, 1, 1]);
  await resize(70);
  expect([count("earlier "), count("Short.")]).toEqual([50, 1]);
  await tty.send("two");
  await tty.see(/item 59[\s\S]*✓ Done/);
  for (const columns of [101, 102, 103, 80, 104]) await resize(columns);
  expect([count("earlier "), count("Short.")]).toEqual([50, 1]);
  for (let at = 0; at < 60; at++) expect(count(`item ${at}.`), `item ${at}`).toBeGreaterThan(0);
  expect(count("item ")).toBeLessThan(70);
});

test("a terminal, a language server and a fetch", async () => {
  const { box, script, answer } = await reaching();
  const { tty } = await chat(box, script, ["--allow-network", "use them all"]);
  await tty.see(answer);
});
