import { readFileSync, statSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { bodies, scratch } from "../support/index.ts";

/** A session whose record has this size, most of it a hole that takes no disk. */
async function grownTo(size: number) {
  const box = scratch();
  const model = await box.model(["one", "two"]);
  const session = await box.start();
  await session.send("go");
  await session.commit();
  const { log, stored } = session.recorder;
  expect(readFileSync(log.path)).toHaveLength(stored.length);
  truncateSync(log.path, size);
  stored.length = size;
  return { model, session, path: log.path };
}

test("a full record starts no model call, keeps what was said and names a way on", async () => {
  const { model, session } = await grownTo(1.75 * 2 ** 30);
  const end = await session.send("more");
  expect(end.reason).toBe("failed");
  expect(end.message).toMatch(/record is full.*--fork --from/);
  expect(model.requests).toHaveLength(1);
  expect(bodies(session, "message").at(-1).text).toBe("more");
  expect((await session.commit()).size).toBe(session.state.events.length);
});

test("no commit takes a record past what can be read again", async () => {
  const { session, path } = await grownTo(2 ** 31 - 100);
  session.main.append({ kind: "note", body: { from: "test", text: "x" } });
  await expect(session.commit()).rejects.toThrow(/would pass 2 GiB.*Start a new session/);
  expect(statSync(path).size).toBe(2 ** 31 - 100);
});
