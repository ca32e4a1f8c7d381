import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readEvents } from "../../src/index.ts";
import { skimEvents } from "../../src/sdk/skim.ts";
import { scratch } from "../support/index.ts";

test("skimming gives the committed events that match, as a full reading gives them", async () => {
  const box = scratch();
  await box.model(['Ein Reiher, «héron» 鷺.\nHeron and "kind":"end"']);
  await box.agent().run("A HERON, or a crane?");
  const whole = readFileSync(box.recordPath());
  const torn = Buffer.concat([whole, Buffer.from('{"header":{"kind":"end"},"body":{"text":"heron"}}\n{"hea')]);
  const all = readEvents(whole);
  const ofKind = (...kinds) => all.filter(({ kind }) => kinds.includes(kind));

  expect(skimEvents(torn, [])).toEqual(all);
  expect(skimEvents(torn, [/heron/i])).toEqual(ofKind("message", "reply"));
  expect(skimEvents(torn, [/heron/i, /crane/])).toEqual(ofKind("message"));
  expect(skimEvents(torn, [/"kind":"(?:session|end)"/])).toEqual(ofKind("session", "end"));
  expect(skimEvents(new Uint8Array(), [])).toEqual([]);
});
