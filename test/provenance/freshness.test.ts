import { utimesSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { expandMentions } from "../../src/plugin/mentions.ts";
import { bash, call } from "../support/index.ts";
import { project } from "./support.ts";

const DAY = 86_400_000;
const read = (path: string) => call("read", { path });

async function dated() {
  const box = await project({ "data/old.csv": "OLD-RATES\n", "data/new.csv": "NEW-RATES\n" });
  const date = (path: string, time: number) => utimesSync(box.path(path), new Date(time), new Date(time));
  date("data/old.csv", Date.now() - 8 * DAY);
  date("notes.md", Date.UTC(2020, 0, 1));
  return { ...box, date };
}

test("an input past its maximum age, or with no date, never reaches the model", async () => {
  const box = await dated();
  const feed = { name: "feed", description: "Rates.", input: { type: "object" }, readOnly: true };
  const run = () => ({ text: "OLD-RATES", asOf: [{ source: "https://rates.example/today" }] });
  const maxAge = { "data/**": "7d", "https://rates.example/*": "1h" };
  const session = await box.start("hosted", { maxAge, tools: [{ ...feed, run }] });
  const results = await box.turn(
    session,
    read("data/old.csv"),
    bash("cat data/old.csv"),
    call("feed"),
    read("data/new.csv"),
    read("notes.md"),
  );
  expect(results.map(({ status }) => status)).toEqual(["denied", "denied", "denied", "ok", "ok"]);
  expect(results[2].text).toContain("has no known date, and its maximum age is 1h");
  expect(box.hosted.heard()).not.toContain("OLD-RATES");
  expect((await box.audit(session, { maxAge })).freshness.status).toBe("self-attested");
});

test("an input that ages in the conversation stops it until a newer one is attached", async () => {
  const box = await dated();
  const session = await box.start("hosted", { maxAge: { data: "7d" } });
  await box.turn(session, read("data/new.csv"));
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 8 * DAY });
  onTestFinished(() => void vi.useRealTimers());
  expect(await session.send("Again")).toMatchObject({
    reason: "blocked",
    message: expect.stringContaining("new.csv is from"),
  });
  box.date("data/new.csv", Date.now());
  const { text, ...options } = await expandMentions("@data/new.csv", session.main);
  expect((await session.send(text, options)).reason).toBe("done");
  expect((await box.audit(session, {})).freshness.status).toBe("self-attested");
});

test("an answer is as of its oldest input, and unknown stays unknown", async () => {
  const box = await dated();
  const session = await box.start("hosted");
  await box.turn(session, read("data/new.csv"), read("notes.md"), read("data/old.csv"));
  expect(await session.command("/asof")).toMatch(/^As of 2020-01-01T00:00:00Z \(.*notes.md/);
  expect((await box.audit(session)).freshness.data).toMatchObject({ asOf: Date.UTC(2020, 0, 1) });
  await box.turn(session, bash("date"), read("data/new.csv"));
  expect(await session.command("/asof")).toContain("unknown time: 1 input has no date");
  expect((await box.audit(session)).freshness.data).toMatchObject({ asOf: null });
});
