// The forger holds a trusted key, and signs again after each change.
import { createHash } from "node:crypto";
import { readFileSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/index.ts";
import { releaseText } from "../../src/rules/release.ts";
import { verifyFile } from "../../src/verify/file.ts";
import { bash, call } from "../support/index.ts";
import { newKey, pack, unpack } from "../verify/forger.mjs";
import { project, ROW, SECRET } from "./support.ts";

const key = newKey();

function forging(box: any, session: any, trust: any) {
  const record = readFileSync(box.recordPath(session.id));
  return async (change: (events: any[], of: (kind: string) => any[]) => unknown = () => {}, audit = trust) => {
    const events = unpack(record);
    change(events, (kind) => events.filter((event: any) => event.kind === kind));
    return (await verifyFile(pack(events, key), { keys: [key.text], ...audit }, primitives)).claims;
  };
}

const failed = (cause: string) => ({ status: "failed", cause: expect.stringContaining(cause) });

test("a dropped label and a forged release fail flows, and no other claim", async () => {
  const approver = newKey("approver");
  const box = await project({}, { approvers: [approver.text] });
  const session = await box.start("local");
  await box.turn(session, call("read", { path: "customers/a.csv" }));
  const fields = {
    session: session.id,
    labels: ["customer"],
    sink: `model:${box.hosted.url}/*`,
    reason: "Agreed",
    time: Date.now(),
  };
  const signed = (more = {}, by = approver) => by.note(releaseText({ ...fields, ...more }));
  await session.find("flows")?.release(signed());
  await session.command("/model hosted/m");
  await box.turn(session);
  expect(box.hosted.heard()).toContain(SECRET);
  await session.close();

  const forge = forging(box, session, { labels: box.labels });
  expect((await forge()).flows).toMatchObject({ status: "self-attested", data: { releases: 1 } });
  const note = (text: string) => (_: any, of: any) => Object.assign(of("labels.release")[0].body, { note: text });
  const unrelease = (_: any, of: any) => Object.assign(of("labels.release")[0], { kind: "name", body: { name: "x" } });
  const unlabel = (events: any[]) => events.map((event) => Object.assign(event, { labels: [] }));
  const leak = "went to model:";
  const forgeries: [string, (events: any[], of: any) => unknown][] = [
    ["the events before it hold", (_, of) => of("reply").at(-1).labels.pop()],
    ["the session's own policy gives it", unlabel],
    [
      leak,
      (events, of) => [
        unlabel(events),
        unrelease(events, of),
        delete events[0].body.policy.labels,
        delete of("result")[0].body.asOf,
      ],
    ],
    [
      leak,
      (events, of) => [
        unrelease(events, of),
        Object.assign(events[0].body.policy.labels.sinks, { model: ["customer"] }),
      ],
    ],
    [leak, note(signed({}, newKey("approver")))],
    [leak, note(signed({ session: "another" }))],
    [leak, note(signed({ sink: "export" }))],
    ["did not sign it", note(signed({ sink: "export" }).replace("export", "model"))],
    ["signed after its event", note(signed({ time: Date.now() + 3_600_000 }))],
    ["not a well-formed release", note("Agreed")],
  ];
  for (const [cause, change] of forgeries) {
    const { flows, ...others } = await forge(change);
    expect(flows).toMatchObject(failed(cause));
    expect(Object.values(others).filter(({ status }) => status === "failed")).toEqual([]);
  }
});

test("a session that ran with no policy is judged by the auditor's", async () => {
  const box = await project();
  for (const [reply, cause, options] of [
    [call("use", { tool: "Read", args: { file_path: "./Customers/../customers/a.csv" } }), "went to model:"],
    [bash("cat c*/*"), "went to model:"],
    [bash("true"), "went to network", { allowNetwork: true }],
  ] as any) {
    const session = await box.start("hosted", { without: ["labels"], ...options });
    await box.turn(session, reply);
    expect((await box.audit(session, {})).flows.status).toBe("absent");
    expect((await box.audit(session)).flows).toMatchObject(failed(cause));
  }
});

test("a false date passes on the record's word, and fails where the auditor holds that version", async () => {
  const box = await project();
  utimesSync(box.path("customers/a.csv"), new Date("2020-01-01"), new Date("2020-01-01"));
  const session = await box.start("local");
  await box.turn(session, call("read", { path: "customers/a.csv" }));
  await session.close();
  const maxAge = { "customers/**": "7d" };
  const versions = { [`sha256:${createHash("sha256").update(ROW).digest("hex")}`]: "2020-01-01" };
  const forge = forging(box, session, { maxAge });
  const stamp = (more: any) => (_: any, of: any) => Object.assign(of("result")[0].body.asOf[0], more);

  expect((await forge(undefined, { versions })).freshness).toMatchObject({
    status: "self-attested",
    data: { asOf: Date.UTC(2020, 0, 1) },
  });
  expect((await forge()).freshness).toMatchObject(failed("is from 2020-01-01"));
  expect((await forge(stamp({ date: Date.now() + 86_400_000 }))).freshness).toMatchObject(failed("no known date"));
  expect((await forge((_, of) => delete of("result")[0].body.asOf)).freshness).toMatchObject(failed("no known date"));
  const recent = stamp({ date: Date.now(), version: "sha256:0" });
  expect((await forge(recent)).freshness.status).toBe("self-attested");
  expect((await forge(recent, { maxAge, versions })).freshness).toMatchObject(failed("is from 2020-01-01"));
  const elsewhere = stamp({ source: "/elsewhere" });
  expect((await forge(elsewhere)).freshness).toMatchObject(failed("maximum age is 7d"));
});

test("neither a made-up parent nor a read passed off as a manual hides a flow", async () => {
  const box = await project();
  const session = await box.start("hosted", { without: ["labels"] });
  await box.turn(session, call("read", { path: "customers/a.csv" }));
  await session.close();
  const forge = forging(box, session, { labels: box.labels });
  const caught = failed("Data labelled customer went to model:");
  const parent = { session: "none", size: 1, root: "", event: 1_000 };
  expect((await forge(([first]) => Object.assign(first.body, { parent }))).flows).toMatchObject(caught);
  const asManual = await forge((events, of) => {
    const [result] = of("result");
    delete result.body.asOf;
    events.splice(events.indexOf(result), 0, { kind: "call", body: { call: result.body.call, tool: "use" } });
  });
  expect(asManual.flows).toMatchObject(caught);
});
