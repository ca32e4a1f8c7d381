// The fixtures were written by pi 1.11.0 and dsh 0.1.0-rc.8 against a scripted model, with their prompts taken out.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sessionTree } from "../../src/plugin/tree.ts";
import { importSession } from "../../src/sdk/import/index.ts";
import { scratch } from "../support/index.ts";
import { failedClaims } from "./support.ts";

const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const PI = fixture("pi.jsonl").toString();
const DSH = fixture("dsh.jsonl.zstd");
const entry = (id: string, parentId: string, fields: object) =>
  `${JSON.stringify({ type: "message", id, parentId, timestamp: "2025-01-01T00:00:00Z", ...fields })}\n`;
const user = (content: string) => ({ message: { role: "user", content } });
const ids = PI.trim()
  .split("\n")
  .map((line) => JSON.parse(line).id);

test.each([
  ["pi", PI],
  ["pi", `\uFEFF${PI.replaceAll("\n", "\r\n\r\n")}`],
  ["pi", `${PI}{"type":"mess`],
  ["dsh", DSH],
  ["dsh", DSH.subarray(0, -5)],
])("a %s session is imported, goes on, verifies and costs nothing (%#)", async (harness, bytes) => {
  const box = scratch({ file: bytes });
  const model = await box.model([]);
  await importSession(box.agent(), box.path("file"));
  const session = await box.open();
  expect(session.state.session?.imported).toBe(harness);
  expect(session.state.ledger).toMatchObject({ spent: 0n, unpriced: 0 });
  await session.send("go on");
  const [request] = model.requests;
  expect(request?.body.messages[1]).toEqual({ role: "user", content: "What is the balance?" });
  expect(request?.results).toEqual([
    expect.stringContaining("BALANCE-1111"),
    expect.stringMatching(/^hi\n.*code:? 3/s),
  ]);
  expect(request?.raw.toString()).toContain("The balance is 1111.");
  expect(request?.raw.toString()).not.toContain("SYSTEM-PROMPT");
  expect(await failedClaims(box, session)).toEqual([]);
});

test("branches, summaries and names are kept, secrets are masked, and an open call is not run", async () => {
  const token = `ghp_${"aB3dE6gH9".repeat(4)}`;
  const open = { type: "toolCall", id: "c", name: "bash", arguments: { command: `touch ran\n${token}` } };
  const more = [
    entry("m", ids[7], { type: "model_change" }),
    entry("a", "m", user(`other way ${token}`)),
    entry("b", "a", { type: "compaction", summary: "THEIR-SUMMARY", firstKeptEntryId: "m" }),
    entry("c", "b", { type: "session_info", name: "Balance" }),
    entry("d", "c", { message: { role: "assistant", content: [open] } }),
  ];
  const box = scratch({ file: PI + more.join("") });
  const model = await box.model([]);
  const { code, stdout } = await box.sworn(["import", "file"]);
  expect(code).toBe(0);
  expect(readFileSync(box.recordPath(), "utf8")).not.toContain(token);
  expect((await box.sworn(["show"])).stdout).toContain("imported from pi: that history is unproven");
  const session = await box.open({}, stdout.trim());
  await session.resume();
  expect(session.state.name).toBe("Balance");
  expect(sessionTree(session.state, { query: "again" })).toMatchObject([{ active: false }]);
  expect(model.requests[0]?.raw.toString()).toMatch(/What is the balance.*THEIR-SUMMARY.*other way.*may or may not/);
  expect(model.requests[0]?.raw.toString()).not.toMatch(/BALANCE-1111|And again/);
  expect(await failedClaims(box, session)).toEqual([]);
});

test.each([
  ["", "header of a pi or dsh session"],
  ["[1]\n", "header of a pi or dsh session"],
  [PI.replace('"version":3', '"version":9'), "version 9"],
  [PI.replace("\n", "\nnonsense\n"), "line 2 is not JSON"],
  [PI + entry("z", ids[1], { message: { role: "user", content: 7 } }), "line 12 is not as pi writes it"],
  [`${PI.split("\n")[0]}\n`, "holds no message"],
])("a bad file is refused with its cause, and leaves no session (%#)", async (text, cause) => {
  const box = scratch({ file: text });
  await expect(importSession(box.agent(), box.path("file"))).rejects.toThrow(cause);
  await expect(box.agent().read()).rejects.toThrow("no session");
});
