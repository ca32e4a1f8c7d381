// Walks through every screen. With SWORN_SCREENS=DIR it also draws each to a PNG there, which needs Chromium.
import { expect, test } from "vitest";
import { bash, call, scratch } from "../support/index.ts";
import { pictureOf } from "./picture.ts";
import { chat, ctrl, KEY, saying, terminal } from "./terminal.ts";

const FILES = {
  "src/cart.js":
    "export function total(items) {\n  let sum = 0;\n  for (const item of items) sum += item.price;\n  return sum;\n}\n",
  "test/cart.test.js":
    'import assert from "node:assert";\nimport { total } from "../src/cart.js";\n' +
    'assert.equal(total([{ price: 4, count: 3 }]), 12);\nconsole.log("1 passed");\n',
  "package.json": '{ "type": "module" }\n',
};
const ANSWER =
  "`total` ignored each item's **count**. It now multiplies by it:\n\n" +
  "```js\ntotal([{ price: 4, count: 3 }]); // 12, and was 4\n```\n\n- The test passes.\n- An item with no count is taken as one.";
const todos = (...states: string[]) =>
  call("todo", {
    items: ["Install the linter", "Lint the source", "Mend what it finds"].map((text, at) => ({
      text,
      status: states[at],
    })),
  });

test("every screen fits its window", async () => {
  const pictures = new Map<string, string>();
  const snap = async (name: string, tty: ReturnType<typeof terminal>) => {
    // A frame can arrive in pieces.
    await expect.poll(() => tty.visible(), { message: name }).toMatch(/╭─.*╮\n(│.*│\n)+╰─.*╯/);
    pictures.set(name, pictureOf(tty.screen));
  };
  const box = scratch(FILES);
  box.commit();
  const usage = { input: 14_000, output: 200 };
  const script = [
    { ...call("read", { path: "src/cart.js" }), reasoning: "The total is too low, so look at the sum first.", usage },
    { ...call("edit", { path: "src/cart.js", old: "item.price;", new: "item.price * (item.count ?? 1);" }), usage },
    { ...bash("node test/cart.test.js"), usage },
    { text: ANSWER, usage },
    todos("in_progress", "pending", "pending"),
    call("bash", { command: "npm install --save-dev eslint", network: true, reason: "The linter is not installed." }),
    call("ask", { question: "Which style should the code follow?", options: ["Standard", "Leave it as it is"] }),
    todos("completed", "in_progress", "pending"),
    bash("seq 20; ls missing"),
    saying(
      "## Findings\n\n| File | Problems |\n|---|---|\n| cart.js | 2 |\n\n1. A `let` that could be\n2. 宽字符 and a long line that goes on",
    ),
  ];
  const flags = ["--price", "3,15", "--budget", "2", "--check", "node test/cart.test.js"];
  const { tty } = await chat(box, script, flags, { columns: 96, rows: 38, env: { HOME: box.root } });
  await tty.see("sandbox");
  await snap("empty", tty);
  await tty.send("The cart's total is wrong when an item has a count. Fix it.");
  await tty.see("Done");
  await snap("terminal", tty);
  await tty.send("Now lint it");
  await tty.see("Allow once");
  await snap("approval", tty);
  tty.press(KEY.escape);
  await tty.see("Standard");
  await snap("question", tty);
  tty.press(KEY.enter);
  await tty.see("goes on");
  await tty.send("Then update the changelog", KEY.altEnter);
  await tty.see("next turn");
  await snap("working", tty);
  tty.press(KEY.escape);
  await tty.see("│ › Then update");
  tty.press(`${ctrl("c")}/`);
  await tty.see("/resume");
  await snap("commands", tty);
  tty.press(`\x7fSee @car`);
  await tty.see("→ src/cart.js");
  await snap("files", tty);
  tty.press(ctrl("c"));
  for (const [command, sign] of [
    ["tree", "History"],
    ["resume", "Sessions"],
    ["model", "Add a provider"],
  ]) {
    await tty.send(`/${command}`);
    await tty.see(sign);
    await snap(command, tty);
    tty.press(KEY.escape);
    await tty.ready();
  }
  await tty.send("/help");
  await tty.see("Suspend to the shell");
  await snap("help", tty);
  for (const command of ["/diff", "/context", "/cost", "!ls", "/nope"]) await tty.send(command);
  await tty.see("no command /nope");
  await snap("output", tty);
  tty.resize(44, 38);
  await tty.see(/╰─{42}╯\n.*\n.*signed/);
  await snap("narrow", tty);

  const first = terminal(scratch(), [], { columns: 96, rows: 24 });
  await first.see("Connect a model");
  await snap("first-run", first);
  first.press(KEY.enter);
  await first.see("Paste the key");
  await snap("key", first);

  if (!process.env.SWORN_SCREENS) return;
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  const page = await browser.newPage({ deviceScaleFactor: 1.5 });
  for (const [name, html] of pictures) {
    await page.setContent(html);
    await page.locator("pre").screenshot({ path: `${process.env.SWORN_SCREENS}/${name}.png` });
  }
  await browser.close();
});
