import { existsSync, readFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { LocalLive } from "../../../src/hosts/live/local.ts";
import { serveLive } from "../../../src/hosts/live/socket.ts";
import { embeddedIn } from "../../../src/hosts/page/embed.ts";
import { tool, z } from "../../../src/index.ts";
import { bash, call, scratch } from "../../support/index.ts";
import { chat } from "../../tui/terminal.ts";
import { serve, unfinished } from "../../web/support.ts";
import { click, editor, say, see, shot, turnsEnded, visit } from "./browser.ts";
import { FILES, FIX, TASK } from "./story.ts";

const waitForFile = (name: string) => bash(`echo started; until [ -e ${name} ]; do sleep 0.05; done`);
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("fix, review, undo, and look into the record", async () => {
  const box = scratch(FILES);
  box.commit();
  const model = await box.model(FIX);
  const page = await visit((await serve(box, model, ["--price", "3,15", "--budget", "2"])).url);
  await see(page, "What shall we do in project?");
  await shot(page, "welcome");
  await say(page, TASK);
  await turnsEnded(page, 1);
  await see(page, "not ok: expected 600, got 100", ".tail");
  await see(page, "let i = 0;", ".line.add");
  await see(page, "1 file changed");
  await see(page, TASK, ".sidebar");
  expect(await page.locator(".prose strong").textContent()).toBe("1");
  await shot(page, "chat");

  await click(page, "Review");
  await see(page, "let i = 1;", ".file .line.del");
  await shot(page, "changes");
  await click(page, "Undo");
  await see(page, "undone", ".turn");
  await expect.poll(() => box.read("src/total.js")).toBe(FILES["src/total.js"]);
  await click(page, "Redo");
  await expect.poll(() => box.read("src/total.js")).toContain("let i = 0;");

  await click(page, "Timeline");
  await page.locator(".span.of-model > button").nth(3).click();
  await click(page, "The exact request");
  await see(page, "match the digest");
  await shot(page, "timeline");
  const [request] = await Promise.all([page.waitForEvent("download"), click(page, "Save the bytes")]);
  expect(readFileSync(await request.path())).toEqual(model.requests[3]?.raw);

  await click(page, "Usage");
  await see(page, "3.7k at call 5");
  await shot(page, "usage");
  await click(page, "Proof");
  await see(page, /^verified$/, "[data-claim=integrity]");
  await shot(page, "proof");
  const [bundle] = await Promise.all([page.waitForEvent("download"), click(page, "Export a bundle")]);
  expect((await box.sworn(["verify", await bundle.path()])).code).toBe(0);

  const [exported] = await Promise.all([page.waitForEvent("download"), click(page, "Export a page")]);
  expect(Buffer.from(embeddedIn(readFileSync(await exported.path(), "utf8")) ?? "", "base64")).toEqual(
    readFileSync(await bundle.path()),
  );

  await click(page, "Chat");
  await page.emulateMedia({ colorScheme: "dark" });
  await shot(page, "dark");
  await page.setViewportSize({ width: 375, height: 740 });
  for (const tab of ["Changes", "Timeline", "Usage", "Proof", "Chat"]) {
    await click(page, tab);
    await see(page, tab, ".tabs [aria-current]");
    await shot(page, `phone-${tab}`);
    const widths = await page.evaluate(() => [...document.querySelectorAll("html, .pane")].map((el) => el.scrollWidth));
    expect(Math.max(...widths), tab).toBeLessThanOrEqual(375);
  }
  await click(page, "Sessions");
  await see(page, "New session", ".sidebar");
  await shot(page, "phone-menu");
});

test("steer, queue, edit the queue and cancel", async () => {
  const box = scratch();
  const items = [{ text: "Run the build", status: "in_progress" }, { text: "Report" }];
  const model = await box.model([
    call("todo", { items }),
    waitForFile("go"),
    "Steered.",
    unfinished("Half of a **reply**"),
  ]);
  const page = await visit((await serve(box, model)).url);
  await say(page, "Build it");
  await see(page, "started", ".running .tail");
  await see(page, "Run the build", ".todos");
  await say(page, "Use tabs");
  await see(page, "Use tabs", ".queued");
  await say(page, "Then the dogs", "Alt+Enter");
  await see(page, "next turn");
  await shot(page, "working");
  await editor(page).press("Alt+ArrowUp");
  await expect.poll(() => editor(page).inputValue()).toBe("Then the dogs");
  await say(page, "Then the docs", "Alt+Enter");
  await see(page, "Then the docs", ".queued");
  box.write("go", "");

  await see(page, "reply", ".prose strong");
  expect(model.requests[2]?.body.messages.at(-1).content).toBe("Use tabs");
  expect(model.requests[3]?.body.messages.at(-1).content).toBe("Then the docs");
  expect(model.requests[3]?.raw.toString()).not.toContain("the dogs");
  await say(page, "Never sent", "Alt+Enter");
  await see(page, "Never sent", ".queued");
  await page.keyboard.press("Escape");
  await see(page, "Cancelled", ".summary");
  await see(page, "Half of a");
  await expect.poll(() => editor(page).inputValue()).toBe("Never sent");
  expect(model.requests).toHaveLength(4);
});

test("an approval survives a reload, and can be remembered or refused; a question is answered", async () => {
  const box = scratch({
    "~/.config/sworn/config.jsonc": '{ "permissions": { "ask": ["bash(touch *)", "bash(rm *)"] } }',
  });
  const outside = box.path("~/notes");
  box.write("~/notes/old", "");
  const write = (name: string) =>
    call("bash", { command: `echo > ${outside}/${name}`, write: [outside], reason: "The notes live there." });
  const model = await box.model([
    write("a"),
    write("b"),
    bash("rm -r src"),
    call("ask", { question: "Which **colour**?", options: ["red", "blue"] }),
  ]);
  const page = await visit((await serve(box, model)).url);
  await say(page, "Take notes");
  await see(page, "The notes live there.", ".question");
  await editor(page).fill("half typed");
  await page.reload();
  await see(page, "The notes live there.", ".question");
  expect(await editor(page).inputValue()).toBe("half typed");
  expect(existsSync(`${outside}/a`)).toBe(false);
  await shot(page, "approval");
  await click(page, "Allow and remember");

  await see(page, "rm -r src", ".question");
  expect(existsSync(`${outside}/b`)).toBe(true);
  await page.getByLabel("Why not").fill("Keep that folder");
  await page.keyboard.press("Enter");
  await see(page, "colour", ".question strong");
  expect(model.requests[3]?.result).toContain("Keep that folder");
  await shot(page, "question");
  await click(page, "blue");
  await turnsEnded(page, 1);
  expect(model.requests[4]?.result).toContain("blue");
});

test("find a stored session, resume it, and branch with the files put back", async () => {
  const box = scratch();
  const model = await box.model([
    "A heron.",
    "Other.",
    call("write", { path: "bird.txt", content: "heron\n" }),
    "Written.",
    "A new branch.",
  ]);
  await box.agent().run("Name a bird");
  await box.agent().run("Something else");
  const page = await visit((await serve(box, model)).url);
  await see(page, "What shall we do");
  await see(page, "Something else", ".sidebar");
  await page.keyboard.press("Control+k");
  await page.getByLabel("Search sessions").fill("heron");
  await expect.poll(() => page.locator(".entry").count()).toBe(1);
  await page.locator(".entry").click();
  await see(page, "A heron.", ".transcript");
  await see(page, "events, not checked", ".status");
  await say(page, "Write it down");
  await turnsEnded(page, 2);
  expect(model.requests[2]?.raw.toString()).toContain("A heron.");
  expect(box.read("bird.txt")).toBe("heron\n");

  // From outside, a busy machine could put more than half a second between the two.
  await page.evaluate(() => [1, 2].map(() => dispatchEvent(new KeyboardEvent("keydown", { code: "Escape" }))));
  await see(page, "Written.", "dialog");
  await shot(page, "history");
  await page.keyboard.type("write it");
  await page.keyboard.press("Enter");
  await see(page, "Put the files back too", "dialog");
  await page.keyboard.press("Enter");
  await expect.poll(() => editor(page).inputValue()).toBe("Write it down");
  expect(existsSync(box.path("bird.txt"))).toBe(false);
  await say(page, "Draw it instead");
  await see(page, "A new branch.");
  expect(model.requests[4]?.raw.toString()).not.toContain("Write it down");
  expect(await page.locator(".transcript").textContent()).not.toContain("Written.");
});

test("the editor: commands, files, shell, history, new lines and pasted images", async () => {
  const box = scratch(FILES);
  const model = await box.model([]);
  const page = await visit((await serve(box, model)).url);
  await editor(page).pressSequentially("/c");
  await see(page, "/compact", "#completions");
  await shot(page, "completions");
  await editor(page).fill("/hel");
  await see(page, "/help", "#completions");
  await editor(page).press("Enter");
  await see(page, "Keys and commands");
  await shot(page, "help");
  await page.keyboard.press("Escape");
  await say(page, "/nonsense");
  await see(page, "There is no command /nonsense");
  expect(await editor(page).inputValue()).toBe("/nonsense");
  await say(page, "!echo total=$((6 * 7))");
  await see(page, /^total=42/, ".call.ok");

  await editor(page).pressSequentially("See @tot");
  await see(page, "src/total.js", "#completions");
  await editor(page).press("Tab");
  await editor(page).press("Shift+Enter");
  await editor(page).pressSequentially("and this");
  await editor(page).evaluate((field, base64) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(
      new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], "dot.png", { type: "image/png" }),
    );
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  }, PIXEL);
  await see(page, "dot.png");
  await editor(page).press("Enter");
  await turnsEnded(page, 1);
  for (const part of ["let sum = 0", PIXEL, "total=42"]) expect(model.requests[0]?.raw.toString()).toContain(part);
  await expect.poll(() => page.locator(".picture").evaluate((image: any) => image.naturalWidth)).toBe(1);
  await editor(page).press("ArrowUp");
  await expect.poll(() => editor(page).inputValue()).toBe("See @src/total.js \nand this");
});

test("what a model or a tool writes stays text, and loads nothing", async () => {
  const box = scratch();
  const model = await box.model(({ n }) => (n ? text : bash(String.raw`printf '\033[31m<b id=planted>red</b>'`)));
  const text = [
    "## A heading",
    `<img src="${model.url}/a.png" onerror="document.title='ran'"> <script>document.title='ran'</script>`,
    `![chart](${model.url}/b.png) [run](javascript:void(0)) <i id="planted">inline</i> and R&D &lt;3`,
    "| Name | Cost |\n| --- | --: |\n| `a < b` | 12 |",
    "1. One\n2. Two\n   - [x] nested",
    '```ts\nconst tag = "<b id=planted>&amp;"; // note\n```',
  ].join("\n\n");
  const page = await visit((await serve(box, model)).url);
  await say(page, "<u id=planted>go</u>");
  await turnsEnded(page, 1);
  await shot(page, "markdown");
  expect(await page.locator("#planted, main img, main script, a[href^=javascript]").count()).toBe(0);
  expect(await page.locator(".tail").textContent()).toBe("<b id=planted>red</b>");
  expect(await page.locator(".prose .is-string").textContent()).toBe('"<b id=planted>&amp;"');
  await see(page, "R&D <3");
  await see(page, "a < b", "td");
});

test("a paragraph with so many marks that reading it would stall the page stays plain", async () => {
  const box = scratch();
  const marks = `**a** ${"*a [".repeat(8000)}`;
  const page = await visit((await serve(box, await box.model([`${marks}\n\n**b**`]))).url);
  await say(page, "go");
  await turnsEnded(page, 1);
  expect(await page.locator(".prose p").allTextContents()).toEqual([marks, "b"]);
  const ligatures = await page.locator(".prose").evaluate((prose) => getComputedStyle(prose).fontVariantLigatures);
  expect(ligatures).toBe("no-contextual");
});

test("code past 20,000 characters is not coloured, and a reply past 300,000 is plain text", async () => {
  const box = scratch();
  const code = (length: number) => `\`\`\`js\n${"let a;".padEnd(length, "\n//")}\n\`\`\``;
  const prose = (length: number) => "**bold**".padEnd(length, `\n\n${"word ".repeat(200)}`);
  const model = await box.model([code(20_000), code(20_001), prose(300_000), prose(300_001)]);
  const page = await visit((await serve(box, model, ["--context-window", "10000000"])).url);
  for (const turn of [1, 2, 3, 4]) {
    await say(page, "go");
    await turnsEnded(page, turn);
  }
  const marks = await page
    .locator(".prose")
    .evaluateAll((all) => all.map((reply) => reply.querySelectorAll(".is-keyword, strong").length));
  expect(marks).toEqual([1, 0, 1, 0]);
  expect(await page.locator(".prose").last().textContent()).toBe(prose(300_001));
});

test("more tabs than a browser has connections all follow the session, and can all act", async () => {
  const box = scratch();
  const model = await box.model([unfinished("Still going")]);
  const first = await visit((await serve(box, model)).url);
  await say(first, "go");
  await see(first, "Still going");
  const tabs = [first];
  while (tabs.length < 7) {
    const tab = await first.context().newPage();
    await tab.goto(first.url());
    await see(tab, "Still going");
    tabs.push(tab);
  }
  await click(tabs.at(-1)!, "Stop");
  for (const tab of tabs) await see(tab, "Cancelled", ".summary");
  for (const tab of tabs) expect(await tab.getByText("The connection was lost").count()).toBe(0);
});

test("a dropped connection loses nothing and repeats nothing", async () => {
  const box = scratch();
  const model = await box.model([waitForFile("go"), unfinished("First.\n\nSecond.\n\nThird.\n\nFour")]);
  const { url } = await serve(box, model);
  const sockets = new Set<Socket>();
  let up = true;
  const relay = createServer((near) => {
    if (!up) return near.destroy();
    const far = connect(Number(url.port), url.hostname);
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await new Promise<void>((listening) => relay.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void relay.close());
  const page = await visit(Object.assign(new URL(url), { port: (relay.address() as any).port }));
  await say(page, "go");
  await see(page, "started", ".tail");
  for (let round = 0; round < 2; round++) {
    up = false;
    for (const socket of sockets) socket.destroy();
    await see(page, "The connection was lost");
    box.write("go", "");
    await expect.poll(() => model.requests).toHaveLength(2);
    up = true;
    await page.getByText("The connection was lost").waitFor({ state: "detached" });
    await expect
      .poll(() => page.locator(".prose p").allTextContents())
      .toEqual(["First.", "Second.", "Third.", "Four"]);
  }
  expect(await page.locator(".call.ok").count()).toBe(1);
});

test("a first run with no key is led to a server", async () => {
  const box = scratch();
  const model = await box.model(["Hello from here."]);
  const page = await visit((await serve(box)).url);
  await click(page, "Set up a provider");
  await page.getByLabel("Provider").last().waitFor();
  await shot(page, "setup");
  await page.locator("select").selectOption("");
  await page.getByLabel("Base URL").fill(model.url);
  await page.keyboard.press("Tab");
  await expect.poll(() => page.locator("[list=models]").inputValue()).toBe("scripted");
  await click(page, "Save");
  await see(page, "local/scripted", ".status");
  await say(page, "Hello");
  await see(page, "Hello from here.");
  await page.keyboard.press("Alt+l");
  await see(page, "local/scripted", "dialog");
});

test("a session in a real terminal is watched, approved and steered from the browser", async () => {
  const box = scratch({ "~/.config/sworn/config.jsonc": '{ "permissions": { "ask": ["bash(touch *)"] } }' });
  const { tty, model } = await chat(box, [bash("touch made"), "Made it."]);
  await tty.send("Make a file");
  await tty.see("touch made");
  const page = await visit((await serve(box, model)).url);
  await see(page, "What shall we do");
  await page.locator(".entry").click();
  await see(page, "in a terminal", ".status");
  await say(page, "Be brief");
  await see(page, "Be brief", ".queued");
  await page.keyboard.press("Alt+y");
  await tty.see("Made it.");
  await see(page, "Made it.");
  expect(existsSync(box.path("made"))).toBe(true);
  expect(model.requests[1]?.body.messages.at(-1).content).toBe("Be brief");
});

test("a long session opens at its end, and the rest is there on request", async () => {
  const box = scratch({ a: Array.from({ length: 100 }, (_, line) => line).join("\n") });
  const model = await box.model(({ n }) => ({
    text: `Step ${n}.`,
    ...(n < 99 && call("read", { path: "a", offset: n + 1, limit: 1 })),
  }));
  const { session } = await box.agent().run("Read it all");
  const { url } = await serve(box, model);
  const page = await visit(new URL(`#session=${session}`, url));
  await see(page, "Step 99.");
  const bottom = (element: Element) => element.getBoundingClientRect().bottom;
  await expect.poll(() => page.locator(".summary").evaluate(bottom)).toBeLessThan(820);
  expect(await page.locator(".user").count()).toBe(0);
  await page.getByText("Show earlier").click();
  await see(page, "Read it all", ".user");
});

test("a subagent's lane is watched while it streams", async () => {
  const box = scratch();
  const model = await box.model([call("delegate"), unfinished("Looking through the files")]);
  const delegate = tool({
    name: "delegate",
    description: "Starts a lane.",
    input: z.object({}),
    run: async (_, { lane, call }) =>
      (await lane.session.lane("scout", { from: { lane: lane.name, call } }).send("Find the bug")).text,
  });
  const agent = box.agent({ tools: [delegate] });
  const session = await agent.start();
  onTestFinished(() => session.close());
  onTestFinished(await serveLive(new LocalLive(agent, session), agent.paths, session.id));
  const page = await visit(new URL(`#session=${session.id}`, (await serve(box, model)).url));
  await say(page, "Send someone");
  await click(page, "Watch scout →");
  await see(page, "Looking through the files", ".transcript");
  await shot(page, "lane");
  await click(page, "Conversation");
  await see(page, "Send someone", ".transcript");
  expect(await page.locator(".transcript").textContent()).not.toContain("Looking through");
});
