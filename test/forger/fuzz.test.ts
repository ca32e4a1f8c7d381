// Whatever stands in a receipt, a cosignature or a request, the answer is a clear refusal.
import fc from "fast-check";
import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/primitives.ts";
import { parseNotarial } from "../../src/proof/notarial.ts";
import { parseSubmission, rootIn } from "../../src/proof/witnessing.ts";
import { verify } from "../../src/verify/index.ts";
import { fieldsOf, notarised } from "../notary/support.ts";
import { newKey, pack } from "../verify/forger.mjs";
import { amend, eventsOf, stolenKey } from "./forge.ts";

const SEED = 20_260_102;
const splice = fc.tuple(fc.nat(), fc.nat(4), fc.string({ unit: "binary", maxLength: 4 }));
const spliced = (text: string, [at, cut, added]: [number, number, string]) =>
  text.slice(0, at % text.length) + added + text.slice((at % text.length) + cut);
const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(-1, 2 ** 53, 1e21, "9".repeat(400), "", undefined));

async function honest() {
  const office = await notarised([]);
  await office.agent().run("hello");
  await office.box.sworn(["witness", "--notary", office.url]);
  const evidence = await office.evidence();
  const key = stolenKey(office.box);
  const judge = async (change: object, more = {}) => {
    const { claims } = await verify(
      { ...evidence, ...change },
      { ...office.trust(), keys: [key.text], ...more },
      primitives,
    );
    expect(JSON.stringify(claims)).not.toContain("could not be checked");
    return claims;
  };
  return { office, evidence, key, judge };
}

const kinds = fc.constantFrom("notary.grant", "notary.receipt", "notary.statement");

test("a damaged grant, receipt or statement never proves anything", async () => {
  const { evidence, key, judge } = await honest();
  const damage = fc.oneof(
    splice.map((change) => (note: string) => spliced(note, change)),
    odd.map((value) => () => value),
  );
  await fc.assert(
    fc.asyncProperty(kinds, damage, async (kind, change) => {
      const events = eventsOf(evidence.record);
      const { body } = events.nth(kind);
      const before = body.note;
      body.note = change(before);
      fc.pre(body.note !== before);
      expect((await judge({ record: pack(events, key) })).complete.status).toMatch(/failed|self-attested/);
    }),
    { seed: SEED, numRuns: 120 },
  );
});

test("any field that a trusted notary might sign gives a verdict", async () => {
  const { office, evidence, key, judge } = await honest();
  const rogue = newKey("rogue");
  await fc.assert(
    fc.asyncProperty(kinds, fc.nat(), odd, async (kind, at, value) => {
      const events = eventsOf(evidence.record);
      const names = Object.keys(fieldsOf(events.nth(kind).body));
      amend(events.nth(kind), { [names[at % names.length]]: value }, rogue);
      await judge({ record: pack(events, key) }, { notaries: [...office.trust().notaries, rogue.text] });
    }),
    { seed: SEED, numRuns: 120 },
  );
});

test("a damaged heads log or cosignature never counts as witnessed", async () => {
  const { evidence, judge } = await honest();
  await fc.assert(
    fc.asyncProperty(fc.constantFrom("heads/log", "heads/cosigned/0"), splice, async (name, change) => {
      const before = Buffer.from(evidence.attachments.get(name) as Uint8Array).toString();
      const after = spliced(before, change);
      fc.pre(!after.includes(before));
      const { witnessed } = await judge({
        attachments: new Map([...evidence.attachments, [name, Buffer.from(after)]]),
      });
      expect(witnessed.status).not.toBe("verified");
    }),
    { seed: SEED, numRuns: 120 },
  );
});

test("the notary answers any request without failing", async () => {
  const { office, evidence } = await honest();
  const { id } = fieldsOf(eventsOf(evidence.record).nth("notary.grant").body);
  const paths = [
    "route",
    "grants",
    "chain",
    ...["calls", "recover", "close"].map((action) => `grants/${id}/${action}`),
  ];
  const fields = fc.dictionary(
    fc.constantFrom("model", "session", "key", "previous", "ceiling", "recorded", "size", "root"),
    odd,
  );
  const submission = `old 0\n\n${Buffer.from(evidence.attachments.get("heads/cosigned/0") as Uint8Array)}`;
  const requests = fc.oneof(
    fc.tuple(
      fc.constantFrom(...paths.map((path) => `v1/${path}`)),
      fields.map((value) => JSON.stringify(value)),
    ),
    fc.tuple(
      fc.constant("witness/add-checkpoint"),
      splice.map((change) => spliced(submission, change)),
    ),
  );
  await fc.assert(
    fc.asyncProperty(requests, async ([path, body]) => {
      const headers = { authorization: `Bearer ${office.box.env.SWORN_NOTARY_TOKEN}` };
      const response = await fetch(`${office.url}/${path}`, { method: "POST", body, headers });
      expect(response.status, await response.text()).toBeLessThan(500);
    }),
    { seed: SEED, numRuns: 120 },
  );
});

test("huge and deeply nested input is refused", () => {
  const nested = newKey().note(`sworn/receipt/v1\n${"[".repeat(7000)}${"]".repeat(7000)}\n`);
  for (const text of [nested, "\n".repeat(1e7), `old 1\n${"A\n".repeat(1e6)}\n`, `{"session":"${"a".repeat(1e6)}`]) {
    expect([
      parseNotarial(primitives, "receipt", text),
      parseSubmission(primitives, text),
      rootIn(primitives, text, "s"),
    ]).toEqual([undefined, undefined, undefined]);
  }
});
