import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { scratch } from "../../support/index.ts";
import { click, see, shot, visit } from "./browser.ts";
import { FILES, FIX, TASK } from "./story.ts";

const spec = (name: string) => readFileSync(new URL(`../../../spec/${name}`, import.meta.url), "utf8");
const BLANK = new URL("../../../dist/assets/page.html", import.meta.url);

/** The page listens a frame after it is drawn, and shows that it took a file by cancelling the event. */
const drop = (page: Page, name: string, text: string) =>
  page.waitForFunction(
    ([name, text]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], name));
      return !dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
    },
    [name, text] as const,
  );

test("an exported page is verified only against the reader's keys, and shows only what verified", async () => {
  const box = scratch(FILES);
  box.commit();
  await box.model(FIX);
  await box.run("--price", "3,15", "--budget", "0.5", TASK);
  await box.sworn(["export", "--out", "run.html"]);
  const record = readFileSync(box.recordPath(), "utf8");
  const trust = JSON.stringify({ keys: [JSON.parse(record.split("\n")[0]!).body.key] });

  const page = await visit(pathToFileURL(box.path("run.html")), {
    offline: true,
    viewport: { width: 1100, height: 1000 },
  });
  await see(page, "Not verified yet");
  await see(page, "is not itself to be trusted");
  await shot(page, "page-unchecked");
  await drop(page, "bad.json", "{ nonsense");
  await see(page, "The trust file bad.json cannot be used");
  await drop(page, "other.jsonc", spec("trust.jsonc"));
  await see(page, "signed by a key that is not trusted");
  await shot(page, "page-failed");
  await page
    .getByLabel("Your trust file")
    .setInputFiles({ name: "trust.jsonc", mimeType: "text/plain", buffer: Buffer.from(`\ufeff${trust}\r\n`) });
  await see(page, /^verified$/, "[data-claim=integrity]");
  await shot(page, "page");
  for (const [tab, text] of [
    ["Transcript", "the check passes"],
    ["Timeline", "node check.js"],
    ["Changes", "let i = 0;"],
    ["Usage", "Cost so far"],
  ]) {
    await click(page, tab!);
    await see(page, text!);
    await shot(page, `page-${tab}`);
  }

  await drop(page, "edited.jsonl", record.replace("the check passes", "all is well"));
  await see(page, "integrity failed");
  await click(page, "Transcript");
  await see(page, "Do not rely on what follows");
  await see(page, TASK, ".transcript");
  expect(await page.locator(".transcript").textContent()).not.toContain("all is well");

  // The auditor's own copy of the page, given the other party's.
  const own = await visit(BLANK, { viewport: { width: 375, height: 800 }, colorScheme: "dark" });
  await see(own, "Check a session");
  // As in a browser that has no Ed25519 of its own.
  await own.evaluate(
    () => void Object.assign(crypto.subtle, { importKey: () => Promise.reject(new Error("unknown")) }),
  );
  await drop(own, "trust", trust);
  await drop(own, "run.html", box.read("run.html"));
  await see(own, /^verified$/, "[data-claim=integrity]");
  await shot(own, "page-phone");
  await drop(own, "cut.html", box.read("run.html").slice(0, -5001));
  await see(own, "integrity failed");
  await drop(own, "blank.html", readFileSync(BLANK, "utf8"));
  await see(own, "blank.html is a page that holds no bundle");
});

test("the browser gives each golden session and forgery the verdict that the command gives", async () => {
  const box = scratch({ trust: spec("trust.jsonc") });
  const page = await visit(BLANK);
  await see(page, "Check a session");
  await drop(page, "trust.jsonc", spec("trust.jsonc"));
  const golden = ["chat", "responses", "messages", "gemini", "converse"].map((api) => `golden/${api}.jsonl`);
  const forged = ["edited-prompt", "altered-body", "malformed-body", "flipped-approval", "negative-usage", "torn-tail"];
  for (const name of [...golden, "golden/withheld.sworn", ...forged.map((name) => `forgeries/${name}.jsonl`)]) {
    box.write("given.jsonl", spec(name));
    const { claims } = JSON.parse((await box.sworn(["verify", "given.jsonl", "--trust", "trust", "--json"])).stdout);
    await drop(page, name, spec(name));
    await see(page, name, ".slot");
    const statuses = Object.values(claims).map((verdict: any) => verdict.status);
    await expect.poll(() => page.locator(".claims .badge").allTextContents(), { message: name }).toEqual(statuses);
  }
});
