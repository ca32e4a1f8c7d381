// The ways in which terminal interfaces go wrong.
import { chmodSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connectLive, liveIds } from "../../src/hosts/live/socket.ts";
import { bash, call, scratch } from "../support/index.ts";
import { chat, ctrl, DIRECTLY, held, KEY, pasted, saying, terminal } from "./terminal.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const lastText = (model: any) => model.requests.at(-1).body.messages.at(-1).content;
const numbered = (count: number, word: string) => Array.from({ length: count }, (_, at) => `${word} ${at} end`);
const count = (text: string, part: string) => text.split(part).length - 1;

test("output taller than the window is printed once, and never repainted", async () => {
  const paragraphs = numbered(100, "Paragraph");
  const code = numbered(100, "// line");
  const pieces = [
    ...paragraphs.map((text) => `${text}\n\n`),
    "```js\n",
    ...code.map((text) => `${text}\n`),
    "```\nThe last",
  ];
  const { tty } = await chat(scratch(), [saying(...pieces)], ["start it"], { rows: 12 });
  await tty.see("The last");
  const before = tty.raw.length;
  tty.press("abc");
  await tty.see("│ › abc");
  expect(tty.raw.slice(before)).not.toContain(" end");
  expect(tty.raw).not.toContain("\x1b[2J");
  for (const text of [...paragraphs, ...code]) expect(count(tty.all(), text)).toBe(1);
  expect(count(tty.all(), "╭")).toBe(1);
});

test.each([
  ["with brackets", pasted],
  ["without brackets", (text: string) => text],
])("a paste %s is one object, and is sent whole", async (_, paste) => {
  const { tty, model } = await chat(scratch(), []);
  const lines = numbered(400, "\trule");
  tty.press(paste(`all:\r${lines.join("\r")}\r`));
  await tty.see(/\[paste #1 \+\d+ lines\]/);
  tty.press(ctrl("e"));
  await tty.until(
    () =>
      tty
        .all()
        .match(/\+\d+/g)
        .reduce((sum, lines) => sum + Number(lines), 0) >= 400,
  );
  expect(model.requests).toHaveLength(0);
  tty.press(KEY.enter);
  await tty.see("✓ Done");
  expect(lastText(model)).toBe(`all:\n${lines.join("\n")}`);
});

test("wide characters wrap, backspace takes a whole emoji, and a resize wraps again", async () => {
  const wide = `a${"宽".repeat(45)}`;
  const { tty, model } = await chat(scratch(), [wide], [], { columns: 41 });
  tty.press(`${wide}👩‍👩‍👧\x7f\r`);
  // Nothing is drawn after the footer, so no frame for the old width can cross a resize.
  await tty.see(/✓ Done[\s\S]*signed/);
  expect(lastText(model)).toBe(wide);
  expect(count(tty.all(), "宽")).toBe(90);
  tty.resize(100, 30);
  await tty.until(() => count(tty.all(), wide) === 2 && /╭─{98}╮/.test(tty.all()));
  expect(count(tty.all(), "╭")).toBe(1);
  tty.resize(5, 3);
  await tty.see("\n╰───╯");
  tty.resize(60, 20);
  await tty.see(/╭─{58}╮/);
  expect(count(tty.all(), "宽")).toBe(90);
});

test("no escape sequence from a tool, the model, a file's name or a question is obeyed", async () => {
  const evil = "\x1b]0;owned\x07\x1b[2J\x1b[8m\x9b5n\x1bPq\x1b\\\u202e";
  const box = scratch({ evil: `${evil}seen` });
  const script = [
    { ...bash("cat evil"), text: `${evil} [a](http://x/${evil}) &#27;[8m\n\`\`\`js\n${evil}\n\`\`\``, reasoning: evil },
    call("write", { path: `a${evil}`, content: evil }),
    call(evil, { evil }),
    call("todo", { items: [{ text: evil, status: "pending" }] }),
    call("ask", { question: `${evil}Which?`, options: [`${evil}This`] }),
  ];
  const { tty } = await chat(box, script, [`say ${evil}`]);
  await tty.see("Which?");
  await tty.see("enter accepts");
  tty.press(KEY.enter);
  await tty.see("✓ Done");
  expect(tty.raw).not.toContain("\x1b[2J");
  tty.press(ctrl("o") + ctrl("t"));
  await tty.send("/diff");
  await tty.see("› /diff\n");
  await tty.send("/tree");
  await tty.see("History");
  expect(tty.all()).toContain("seen");
  for (const part of ["\x1b]0;owned", "\x1b[8m", "\x9b", "\x1bP", "\x1b]8", "\u202e"])
    expect(tty.raw).not.toContain(part);
});

test("an approval shows the whole command, however long, with its hidden characters", async () => {
  const lines = numbered(60, "echo");
  const command = `${lines.join("\n")}\necho \x1b]0;; touch hidden; \x07\r`;
  const { tty } = await chat(scratch(), [call("bash", { command, network: true })], ["start it"], { rows: 20 });
  await tty.see("Scroll up");
  for (const line of lines) expect(tty.all()).toContain(line);
  expect(tty.all()).toContain("echo \\u{1b}]0;; touch hidden; \\u{7}\\u{d}");
  expect(tty.visible()).toContain("Allow once");
});

test("gives notice of a question and of the end while the user is away", async () => {
  const first = held(call("ask", { question: "Sure?" }));
  const { tty } = await chat(scratch(), [first], ["start it"]);
  tty.press("\x1b[Ox");
  await tty.see("│ › x");
  first.release();
  await tty.until(() => tty.raw.includes("\x1b]9;Sworn: An answer is needed"));
  await tty.see("Type your answer");
  tty.press("yes\r");
  await tty.until(() => tty.raw.includes("\x1b]9;Sworn: Done"));
  await tty.see("│ › x");
});

const THEN_MODES = 'sh -c \'echo $$ > ../pid; exec "$@"\' sh "$@"; echo "status $?"; stty -a';

test.each(["SIGTERM", "SIGHUP"])("%s restores the terminal and saves the turn", async (signal) => {
  const box = scratch();
  const { tty } = await chat(box, [saying("Half an answer")], ["start it"], { shell: THEN_MODES });
  await tty.see("Half an answer");
  process.kill(Number(box.read("../pid")), signal);
  await tty.exited;
  expect(tty.all()).toMatch(/Half an answer[\s\S]*To go on[\s\S]*status 130[\s\S]*\sicanon/);
  expect(tty.screen.modes).toMatchObject({ bracketedPasteMode: false, sendFocusMode: false, wraparoundMode: true });
  expect(tty.raw.lastIndexOf("\x1b[?25h")).toBeGreaterThan(tty.raw.lastIndexOf("\x1b[?25l"));
  expect(readFileSync(box.recordPath(), "utf8")).toContain("Half an answer");
});

test("closing the window saves the turn", async () => {
  const box = scratch();
  const { tty } = await chat(box, [saying("Half an answer")], ["start it"], { shell: DIRECTLY });
  await tty.see("Half an answer");
  (tty.pty as any).destroy();
  await expect.poll(() => readFileSync(box.recordPath(), "utf8")).toMatch(/Half an answer[\s\S]*"end"/);
});

test("a turn that a crash broke off goes on at the next start", async () => {
  const box = scratch();
  const { tty } = await chat(box, [saying("Half"), "Whole"], ["start it"], { shell: DIRECTLY });
  await tty.see("Half");
  tty.pty.kill("SIGKILL");
  await tty.exited;
  await terminal(box, ["-c"]).see("Whole\n\n✓ Done");
});

test("a wrong setting is named, and leaves the terminal as it was", async () => {
  const box = scratch({ "~/.config/sworn/config.jsonc": '{ "keys": { "expand": "Control-O" } }' });
  const tty = terminal(box, [], { shell: THEN_MODES });
  await tty.exited;
  expect(tty.all()).toMatch(/keys\.expand[\s\S]*status 2[\s\S]*\sicanon/);
  expect(await box.sworn([])).toMatchObject({ code: 2, stderr: expect.stringContaining("sworn run") });
});

test("keys can be changed, and the user's editor writes the message", async () => {
  const keys = { send: "ctrl+s", editor: ["f2", "ctrl+o"] };
  const box = scratch({
    "~/.config/sworn/config.jsonc": JSON.stringify({ keys }),
    "~/edit": '#!/bin/sh\necho " $1" >> "$2"',
  });
  chmodSync(box.path("~/edit"), 0o755);
  const { tty, model } = await chat(box, [], [], { env: { EDITOR: `${box.path("~/edit")} three` } });
  tty.press(`one${ctrl("e")}\rtwo${ctrl("o")}`);
  await tty.see("two three");
  tty.press(ctrl("s"));
  await tty.see("✓ Done");
  expect(lastText(model)).toBe("one\ntwo three");
});

test("an image is attached from the clipboard, or by dropping its file", async () => {
  const box = scratch({ "a b.png": Buffer.from(PNG, "base64") });
  for (const program of ["xclip", "pngpaste"]) {
    box.write(`~/bin/${program}`, '#!/bin/sh\ncat "a b.png"');
    chmodSync(box.path(`~/bin/${program}`), 0o755);
  }
  const { tty, model } = await chat(box, [], [], { env: { PATH: `${box.path("~/bin")}:${box.env.PATH}` } });
  tty.press(pasted(`${box.path("a\\ b.png")} `) + ctrl("v"));
  await tty.see("[image 1]");
  tty.press(KEY.enter);
  await tty.see("✓ Done");
  expect(lastText(model).filter(({ type }) => type === "image_url")).toHaveLength(2);
});

test("a waiting message from another screen comes back to the editor with its images, each once", async () => {
  const box = scratch({ "a.png": Buffer.from(PNG, "base64") });
  const { tty, model } = await chat(box, [saying("At work")], ["start it"]);
  await tty.see("At work");
  const { paths } = box.agent();
  await expect.poll(() => liveIds(paths)).toHaveLength(1);
  const other = await connectLive(paths, liveIds(paths)[0]);
  await other.submit({ text: "Compare @a.png", images: [PNG], mode: "queue" });
  await other.close();
  await tty.see("next turn Compare");
  tty.press(KEY.escape);
  await tty.see("│ › Compare @a.png [image 1]  ");
  tty.press(KEY.enter);
  await tty.see("✓ Done");
  expect(lastText(model).filter(({ type }) => type === "image_url")).toHaveLength(2);
});

test("Ctrl+Z gives the shell its terminal, and fg takes it back", async () => {
  const { tty } = await chat(scratch(), [], [], { shell: 'set -m; "$@"; stty -a; echo stopped; read -r _; fg' });
  tty.press(`kept${ctrl("z")}`);
  await tty.see(/\sicanon[\s\S]*stopped/);
  tty.press(KEY.enter);
  await tty.see(/stopped[\s\S]*│ › kept/);
  tty.press(KEY.enter);
  await tty.see("✓ Done");
});

test("the user's own long command holds nothing back", async () => {
  const { tty } = await chat(scratch(), []);
  await tty.send("!echo begun; until [ -e stop ]; do sleep 0.05; done");
  await tty.see("│ begun");
  await tty.send("meanwhile");
  await tty.see(/✓ Done[\s\S]*○ bash echo begun/);
  await tty.send("!touch stop");
  await tty.see(/● bash echo begun/);
});

test("a line of a megabyte can be pasted, sent and expanded, and is not kept for the editor to lay out", async () => {
  const { tty, model } = await chat(scratch(), [], ["--context-window", "10000000"]);
  await tty.send("short one");
  await tty.see("✓ Done");
  tty.press(pasted("宽 word ".repeat(130_000)) + KEY.enter);
  await tty.until(() => /word[\s\S]*✓ Done/.test(tty.visible()));
  expect(lastText(model)).toHaveLength(7 * 130_000 - 1);
  tty.press(ctrl("o") + KEY.up);
  await tty.until(() => tty.visible().includes("│ › short one"));
});
