import { execFileSync } from "node:child_process";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

let browser: Browser;
beforeAll(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
afterAll(() => browser.close());

/** The test fails if the page throws, breaks its content policy, or asks any other origin for anything. */
export async function visit(url: URL, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 820 }, ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("console", (message) => /Content.Security|Trusted/i.test(message.text()) && faults.push(message.text()));
  const own = url.protocol === "file:" ? url.href : `${url.origin}/`;
  page.on(
    "request",
    (sent) => sent.url().startsWith(own) || /^(blob|data):/.test(sent.url()) || faults.push(sent.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url.href);
  return page;
}

export const see = (page: Page, text: string | RegExp, within = "body") =>
  page.locator(within).getByText(text).first().waitFor();

export const click = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).first().click();

export const editor = (page: Page) => page.getByLabel("Message");

export async function say(page: Page, text: string, key = "Enter") {
  await editor(page).fill(text);
  await editor(page).press(key);
}

export const turnsEnded = (page: Page, count: number) =>
  expect.poll(() => page.locator(".summary").count()).toBe(count);

/** With SWORN_SCREENSHOTS set to a folder, the tests leave a picture of each screen there. */
export async function shot(page: Page, name: string) {
  const folder = process.env.SWORN_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${name}.png`, animations: "disabled" });
}
