import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { hunksBetween } from "../../../src/verify/patches.ts";
import { clientOf, PROVEN, statuses } from "../../notary/support.ts";
import { HEAVY, MB, scratch, times } from "./support.ts";

test("a bundle fits in a page up to 256 MB, and past that is still exported as a bundle", HEAVY, async () => {
  const box = scratch();
  await box.model([]);
  const session = await box.start();
  async function exportWith(megabytes: number, out: string) {
    const output = await session.blobs.put(Buffer.alloc(megabytes * MB));
    session.main.append({ kind: "subresult", body: { call: "own", status: "ok", text: "saved", output } });
    await session.commit();
    return box.sworn(["export", "--keep-secrets", "--out", out]);
  }
  expect(await exportWith(255, "fits.html")).toMatchObject({ code: 0 });
  expect(statSync(box.path("fits.html")).size).toBeGreaterThan(340 * MB);
  expect(await exportWith(1, "over.html")).toMatchObject({ code: 1, stderr: expect.stringContaining("as a .sworn") });
  expect(existsSync(box.path("over.html"))).toBe(false);
  expect(await exportWith(0, "over.sworn")).toMatchObject({ code: 0 });
  expect(await box.sworn(["verify", "over.sworn"])).toMatchObject({ code: 0 });
});

test("a notary and witness that go silent are waited for as long as stated, and nothing is lost", async () => {
  const box = scratch();
  const dir = join(box.root, "notary");
  const flags = ["--dir", dir, "--port", "0", "--upstream", (await box.model([])).url, "--price", "3,15"];
  const notary = box.sworn(["notary", ...flags]);
  await expect.poll(() => notary.output.stdout).toContain("listening");
  const url = /http\S+/.exec(notary.output.stdout)![0];
  box.env.SWORN_NOTARY_TOKEN = readFileSync(join(dir, "token"), "utf8");
  const client = clientOf(box, dir, url);
  const session = await client.start();
  const notices: string[] = [];
  session.watch((update: any) => update.type === "notice" && notices.push(update.text));
  await session.send("one");

  notary.child.kill("SIGSTOP");
  onTestFinished(() => void notary.child.kill("SIGCONT"));
  // The witness may have cosigned the turn already, so it is given a head that it cannot have.
  await session.main.call("read", { path: "absent" });
  const starting = box.sworn(["run", "--notary", url, "two"]);
  await session.close();
  expect(notices.join()).toMatch(/grant is still open.*no answer for 3 s.*Not yet witnessed.*not answer in time/s);
  expect((await client.audit(session.id)).claims.complete.status).toBe("self-attested");
  const refused = (seconds: number) => ({ code: 1, stderr: expect.stringContaining(`no answer for ${seconds} s`) });
  expect(await box.sworn(["witness", "--notary", url])).toMatchObject(refused(10));
  expect(await starting).toMatchObject(refused(15));

  notary.child.kill("SIGCONT");
  // Closing waits only 3 s, which a busy machine can miss.
  async function closeAgain() {
    await (await client.open({}, session.id)).close();
    await box.sworn(["witness", "--notary", url]);
    return statuses(await client.audit(session.id));
  }
  await expect.poll(closeAgain, { timeout: 60_000 }).toMatchObject({ ...PROVEN, witnessed: "verified" });
});

test("versions of a file are told apart by hunk up to 4,000 changed lines, and past that as a whole", () => {
  const version = (changed: number) => ({
    mode: 0o644,
    bytes: Buffer.from(times(4004, (n) => (n % 2 && n < 2 * changed ? `new ${n}\n` : `old ${n}\n`)).join("")),
  });
  const linesShown = (changed: number) =>
    hunksBetween("f", version(0), version(changed)).map(({ lines }) => lines.length);
  expect(linesShown(2000)).toEqual(times(2000, () => 2));
  expect(linesShown(2001)).toEqual([0]);
});
