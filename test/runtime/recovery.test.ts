import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { committedLength, readEvents } from "../../src/index.ts";
import { BIN, bash, bodies, scratch } from "../support/index.ts";

const AGENT = fileURLToPath(new URL("crashing-agent.mjs", import.meta.url));

test("a crash at any write or effect loses nothing committed, repeats no effect, and verifies", async () => {
  const statuses = new Set<string>();
  let reruns = 0;
  for (let crashAt = 1; ; crashAt++) {
    const box = scratch({ effects: "" });
    // The model asks for each effect once in any one history, and takes no chance after a lost step.
    const model = await box.model(({ results, raw }) => {
      if (raw.includes("A crash lost") || results.length > 2) return "done";
      const calls = results.length
        ? [["pay", "c"]]
        : [
            ["pay", "a"],
            ["put", "b"],
          ];
      return { calls: calls.map(([name, what]) => ({ name, args: { what } })) };
    });
    const run = (at: number) =>
      once(
        spawn(process.execPath, [AGENT, model.url, `${at}`], { cwd: box.cwd, env: box.env, stdio: "inherit" }),
        "exit",
      );
    const [, signal] = await run(crashAt);
    if (!signal) break;
    const before = crashAt > 1 ? readFileSync(box.recordPath()) : Buffer.alloc(0);
    await run(1 + (crashAt % 4)); // recovery crashes too
    expect(await run(0)).toEqual([0, null]);

    const after = readFileSync(box.recordPath());
    const committed = before.subarray(0, committedLength(before));
    expect(after.subarray(0, committed.length).equals(committed)).toBe(true);
    const events: any[] = readEvents(after);
    expect(events.findLast(({ kind }) => kind === "end").body.reason).toBe("done");
    const effects = box.read("effects").split("\n");
    for (const what of ["a", "c"]) expect(effects.filter((line) => line.startsWith(what)).length).toBeLessThan(2);
    const puts = effects.filter((line) => line.startsWith("b"));
    expect(new Set(puts).size).toBeLessThan(2);
    if (puts.length > 1) reruns++;
    for (const { body } of events.filter(({ kind }) => kind === "result")) {
      statuses.add(body.status);
      const happened = effects.some((line) => line.endsWith(`:${body.call}`));
      if (body.status !== "unknown") expect(happened).toBe(body.status === "ok");
    }
    expect(await box.sworn(["verify"])).toMatchObject({ code: 0 });
  }
  expect([...statuses].sort()).toEqual(["not_started", "ok", "unknown"]);
  expect(reruns).toBeGreaterThan(0);
}, 600_000);

test("when the disk takes no more, the run stops, nothing unrecorded happens, and it can go on", async () => {
  const box = scratch();
  const model = await box.model(({ results: { length } }) =>
    length < 30 ? bash(`echo ${length} >> effects; seq ${length} 200`) : "finished",
  );
  const limited = [
    "-c",
    'ulimit -f 24; exec "$@"',
    "bash",
    process.execPath,
    BIN,
    "run",
    "go",
    "--base-url",
    model.url,
    "--model",
    "scripted",
  ];
  const child = spawn("bash", limited, { cwd: box.cwd, env: box.env, stdio: ["ignore", "ignore", "pipe"] });
  const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  expect([code, stderr.join("")]).toEqual([1, expect.stringContaining("Cannot save the session: EFBIG")]);
  expect((await box.sworn(["verify"])).code).toBe(0);
  expect(await box.run("--continue")).toMatchObject({ code: 0, stdout: "finished\n" });
  const effects = box.read("effects").trim().split("\n");
  expect(new Set(effects).size).toBe(effects.length);
});

async function finished() {
  const box = scratch();
  const model = await box.model(["ANSWER"]);
  await box.agent().run("PROMPT a\u2028b");
  return { box, model, path: box.recordPath() };
}

test("a torn tail is set aside whole, and recorded", async () => {
  const { box, path } = await finished();
  appendFileSync(path, '{"header":{"seq"');
  const session = await box.open();
  const { torn } = bodies(session, "recovery")[0];
  expect(Buffer.from(await session.readBlob(torn)).toString()).toBe('{"header":{"seq"');
  expect((await session.send("more")).reason).toBe("done");
});

test.each([
  ["an edited body", (text: string) => text.replace("ANSWER", "ANSWEr"), "does not match its commitment"],
  ["a dropped line", (text: string) => text.replace(/^.*PROMPT.*\n/m, ""), "missing"],
  ["a stripped body", (text: string) => text.replace(/,"salt":[^\n]*ANSWER.*/, "}"), "no erasure is recorded"],
  ["a changed time", (text: string) => text.replace(/"time":1/, '"time":2'), "does not match them"],
])("%s is refused, with the event named", async (_, damage, cause) => {
  const { box, model, path } = await finished();
  writeFileSync(path, damage(readFileSync(path, "utf8")));
  const { code, stderr } = await box.run("--continue", "more");
  expect([code, model.requests.length]).toEqual([1, 1]);
  expect(stderr).toMatch(new RegExp(`tampered with or damaged at event \\d+: .*${cause}`));
});

test("a record under another machine's key is refused", async () => {
  const [{ path }, { box, path: own }] = [await finished(), await finished()];
  const id = /(\w+)\.jsonl/.exec(path)?.[1];
  writeFileSync(own.replace(/\w+\.jsonl/, `${id}.jsonl`), readFileSync(path));
  await expect(box.open({}, id)).rejects.toThrow("neither this machine's key");
});

test("there is one writer at a time", async () => {
  const { box } = await finished();
  const first = await box.open();
  expect(await box.run("--continue", "more")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("open in another process"),
  });
  await first.close();
  expect((await box.run("--continue", "more")).code).toBe(0);
});

test("a record is private, breaks at newlines only, and is found from any folder", async () => {
  const { box, path } = await finished();
  expect(readFileSync(path, "utf8")).not.toContain("\u2028");
  expect([statSync(path).mode & 0o777, statSync(box.path("~/.local/share/sworn")).mode & 0o777]).toEqual([
    0o600, 0o700,
  ]);
  const id = /(\w+)\.jsonl/.exec(path)?.[1] as string;
  expect((await box.open({ cwd: box.home }, id.slice(0, 6))).id).toBe(id);
});

test("a session in which nothing was said leaves no file", async () => {
  const box = scratch();
  await (await box.start()).close();
  expect(existsSync(box.path("~/.local/share/sworn/sessions"))).toBe(false);
});

test("the lane whose step was torn off is the one that is told", async () => {
  const box = scratch();
  await box.model([]);
  const first = await box.start();
  await first.lane("child", { from: { lane: "main" } }).send("go");
  await first.close();
  writeFileSync(box.recordPath(), readFileSync(box.recordPath()).subarray(0, -10));
  const { state } = await box.open();
  expect(state.events.filter(({ kind }) => kind === "note").map(({ lane }) => lane)).toEqual(["child"]);
});
