import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { call, scratch } from "../support/index.ts";

const PRIVATE = "the patient is Ada Quince";
const note = (name: string, text: string) => call("memory", { name, text });

async function remembered() {
  const box = scratch({ chart: `${PRIVATE}\n` });
  await box.model([
    call("read", { path: "chart" }),
    note("ward", `Build with make.\nRemember: ${PRIVATE}`),
    note("pin", "4711"),
    "done",
    note("ward", "Build with ninja."),
  ]);
  const session = await box.start();
  await session.send("go");
  const folder = /files in (.*)/.exec(await session.command("/memory"))[1];
  await session.close();
  const seqs = (kind: string) => session.state.events.flatMap((event) => (event.kind === kind ? `${event.seq}` : []));
  const erase = (...words: string[]) => box.sworn(["erase", session.id, ...words]);
  return { box, folder, seqs, erase };
}

test("erasing takes the text out of the session's notes, and names a note that is not its work", async () => {
  const { folder, seqs, erase } = await remembered();
  const [ward, mine] = [join(folder, "ward.md"), join(folder, "mine.md")];
  fs.writeFileSync(mine, PRIVATE);
  expect((await erase(seqs("result")[0], "--dry-run")).stdout).toContain(`Would erase its copy in ${ward}`);
  expect(fs.readFileSync(ward, "utf8")).toContain(PRIVATE);
  expect((await erase(seqs("result")[0])).stdout).toContain(`not this session's work: ${mine}`);
  expect([ward, mine].map((path) => fs.readFileSync(path, "utf8"))).toEqual(["Build with make.\n", PRIVATE]);
});

test("erasing takes it out of versions, a later session's too, so no rollback brings it back", async () => {
  const { box, seqs, erase } = await remembered();
  await box.run("go");
  expect((await box.sworn(["versions", "diff", "3"])).stdout).toContain(PRIVATE);
  const { stdout } = await erase(seqs("result")[0]);
  const folder = dirname(/its copy in (.*\.json)/.exec(stdout)[1]);
  const kept = fs.readdirSync(folder).map((name) => JSON.parse(fs.readFileSync(join(folder, name), "utf8")));
  const texts = kept.flatMap(({ before, after }) => [before, after].flatMap((side) => side?.base64 ?? []));
  expect(texts.map(atob).sort()).toEqual(["4711\n", "Build with ninja.\n"]);
  expect((await box.sworn(["versions", "rollback", "3"])).stderr).toContain("its copy was erased");
});

test("a note goes with the reply that wrote it, however short", async () => {
  const { box, folder, seqs, erase } = await remembered();
  expect(await erase(seqs("reply")[2])).toMatchObject({ code: 0 });
  expect(fs.readdirSync(folder)).toEqual(["ward.md"]);
  expect((await box.sworn(["versions", "diff", "2"])).stdout).toContain("+(over 1 MB, or erased");
});
