// What plugins bring, used through the browser.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { notarised } from "../../notary/support.ts";
import { everything } from "../../view/everything.ts";
import { reaching } from "../../view/reaching.ts";
import { serve } from "../../web/support.ts";
import { click, say, see, shot, turnsEnded, visit } from "./browser.ts";
import { FILES, FIX, TASK } from "./story.ts";

test("a plugin's display, an MCP tool, a workflow, a job, a schedule and a plan", async () => {
  const { box, script } = await everything();
  const page = await visit((await serve(box, await box.model(script))).url);
  await say(page, "go:@tools");
  await turnsEnded(page, 1);
  await page.reload();
  await see(page, "20", ".display strong");
  await see(page, "mcp__s__echo", ".call.ok");

  await say(page, "go:@flow");
  await see(page, "read a.txt", ".tail");
  await see(page, /^Watch agent-/);
  await shot(page, "workflow");
  box.write("counted", "");
  await turnsEnded(page, 2);
  await see(page, "There are three.", ".tail");

  await say(page, "go:@job");
  await turnsEnded(page, 3);
  box.write("built", "");
  await see(page, "It built.");
  await turnsEnded(page, 4);

  await say(page, "go:@later");
  await click(page, "Allow once");
  await turnsEnded(page, 5);

  await say(page, "/plan ");
  await see(page, "planning", ".status");
  await say(page, "go:@plan");
  await see(page, "Carry out this plan?");
  await shot(page, "plan");
  await click(page, "Approve");
  await turnsEnded(page, 6);
  expect(box.read("b.txt")).toBe("b\n");
  await click(page, "Timeline");
  await see(page, "workflow");
  await shot(page, "timeline-lanes");
  await click(page, "Proof");
  await see(page, /^verified$/, "[data-claim=integrity]");
});

test("a child in the background is watched, messaged and cancelled", async () => {
  const { box, script } = await everything();
  const page = await visit((await serve(box, await box.model(script))).url);
  await say(page, "go:@send");
  await turnsEnded(page, 1);
  await page.getByText(/^Watch agent-/).click();
  await see(page, "searching", ".tail");
  await say(page, "now:@turn");
  await see(page, "now:@turn", ".queued");
  await shot(page, "child");
  box.write("searched", "");
  await see(page, "turning", ".tail");
  await click(page, "Stop");
  await see(page, "Cancelled", ".summary");
  await page.keyboard.press("Escape");
  await see(page, "A scout is out.");
  expect(await page.locator(".user").allTextContents()).toEqual(["go:@send"]);
});

test("a session through a notary is proven on its page, under the notary's trust file", async () => {
  const { box, url, dir } = await notarised(FIX, {}, FILES);
  box.commit();
  const page = await visit(
    (await serve(box, undefined, ["--notary", url, "--model", "scripted", "--budget", "1"])).url,
  );
  await say(page, TASK);
  await turnsEnded(page, 1);
  await say(page, "/quit ");
  await see(page, "What shall we do");
  expect((await box.sworn(["export", "--out", "run.html"])).code).toBe(0);

  const proof = await visit(pathToFileURL(box.path("run.html")), { viewport: { width: 1100, height: 1100 } });
  await see(proof, "Not verified yet");
  const buffer = readFileSync(join(dir, "trust"));
  await proof.getByLabel("Your trust file").setInputFiles({ name: "trust", mimeType: "text/plain", buffer });
  for (const claim of ["integrity", "exchanges", "complete", "budget"])
    await see(proof, /^verified$/, `[data-claim=${claim}]`);
  await shot(proof, "page-notarised");
});

test("a terminal, a language server, and a fetch that is approved", async () => {
  const { box, script, answer } = await reaching();
  const page = await visit((await serve(box, await box.model(script))).url);
  await say(page, "use them all");
  await click(page, "Allow once");
  await see(page, answer);
});
