// A fork copies one branch of its parent. Events keep their numbers, so whatever names one (a call id, a mask, a
// plugin's state, a pointer in the model's context) still holds. An event that is not carried over leaves a gap.
import * as sworn from "../plugin/index.ts";
import { type Draft, type Entry, isKind, MAIN, primitives, SwornError } from "../plugin/index.ts";
import { blobsIn } from "../proof/blobs.ts";
import { faultIn } from "../runtime/stored.ts";
import type { Agent } from "./agent.ts";
import { comeToRest, seedSession } from "./seed.ts";

declare module "../core/events.ts" {
  interface Bodies {
    "fork.gap": Record<string, never>;
  }
}

/** What the parent paid, was granted or proved is the parent's alone. */
const NOT_CARRIED = /^(mounted|key|recovery|erase|name|span|request|failure|question|answer|(notary|witness)\..*)$/;
/** These bind every branch of a session, so a fork has them wherever they were set. */
const SESSION_WIDE = ["budget", "check.goal", "plan.mode"];
const REMOVED = "[This was removed from the record.]";
const LOST = "The record of later steps was damaged. They may have changed files, so check before you repeat any.";
const GAP: Draft = { kind: "fork.gap", body: {} };

/** Goes on from `event`, or from the last sound one, in a new session. The parent is only read, so it may be running. */
export async function forkSession(agent: Agent, id?: string, event?: number): Promise<sworn.Session> {
  const source = await agent.read(id);
  const record = await sworn.checkRecord(primitives, source.bytes);
  const { forked, fault, last } = await agent.withSeams(async (seams) => {
    const fault = faultIn(record, source.id, seams.use("signer"));
    const head = record.heads.findLast(({ size }) => !fault || size <= fault.event);
    if (!head || (fault && event !== undefined && event >= head.size)) {
      const cause = fault ? `at event ${fault.event}, ${fault.cause}` : "it has no whole commit";
      const remedy = head ? `Fork it from event ${head.size - 1} or earlier.` : "Nothing in it can be relied on.";
      throw new SwornError("tampered", `Session ${source.id} cannot be forked there: ${cause}. ${remedy}`);
    }
    const state = sworn.fold(record.events.slice(0, head.size));
    const last = event ?? sworn.laneOf(state, MAIN).leaf ?? 0;
    if (!state.events[last]) throw new SwornError("usage", `Session ${source.id} has no event ${last}.`);
    const carried = sworn.lineage(state, last);
    const { plugins, kinds, policy } = state.mounted as sworn.Mounted;
    const { profile, imported } = state.session as sworn.Bodies["session"];
    const parent = { session: source.id, size: head.size, root: head.root, event: last };
    const origin = { plugins, kinds, policy, profile, imported, parent };
    const forked = await seedSession(agent, seams, origin, async (blobs) => {
      const drafts = new Map<number, Draft | undefined>();
      const rename = blobCopier(source, blobs);
      let aside = false;
      for (const entry of carried) {
        if (entry.kind === "request") aside = !isKind(entry, "request") || entry.body.aside !== undefined;
        const left = NOT_CARRIED.test(entry.kind) || (aside && entry.kind === "reply");
        if (left) drafts.set(entry.seq, GAP);
        else drafts.set(entry.seq, entry.body && ({ kind: entry.kind, body: await rename(entry) } as Draft));
      }
      return (recorder) => {
        for (const entry of state.events.slice(1, last + 1)) {
          const { seq, time, labels } = entry;
          const draft = drafts.get(seq) ?? standIn(entry, sworn.laneOf(recorder.state, MAIN));
          recorder.append(MAIN, drafts.has(seq) ? { ...draft, time, labels } : { ...GAP, time });
        }
        for (const kind of SESSION_WIDE) {
          const latest = state.events.findLast((entry) => entry.kind === kind);
          if (latest?.body && !drafts.has(latest.seq)) recorder.append(MAIN, { kind, body: latest.body } as Draft);
        }
        comeToRest(recorder, "the session was forked in the middle of it");
        if (fault) recorder.append(MAIN, { kind: "note", body: { from: "fork", text: LOST } });
      };
    });
    return { forked, fault, last };
  });
  const session = await agent.open(forked);
  if (fault) {
    session.notice(
      `Session ${source.id} is damaged at event ${fault.event}: ${fault.cause}. This fork goes on from event ${last}.`,
    );
  }
  return session;
}

/** Keeps the shape of the conversation where the parent's body was erased. */
function standIn({ kind }: Entry, { calls: [call] }: sworn.LaneState): Draft {
  if (kind === "message") return { kind, body: { text: REMOVED, mode: "steer" } };
  if (kind === "reply") return { kind, body: { parts: [{ type: "text", text: REMOVED }], stop: "end" } };
  if (kind === "result" && call) return { kind, body: { call: call.id, status: "ok", text: REMOVED } };
  if (kind === "mask") return { kind, body: { reason: "removed" } };
  return kind === "end" ? { kind, body: { reason: "done" } } : GAP;
}

/** Copies the blobs that an event names, and returns its body with their new names and paths. */
function blobCopier(source: sworn.StoredSession, blobs: sworn.Blobs) {
  const copies = new Map<string, [string, string][]>();
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

  async function copy(ref: sworn.BlobRef): Promise<[string, string][]> {
    if (!ref.blob.startsWith("output/")) {
      return [[ref.blob, (await blobs.put(await sworn.readBlob(primitives, source.blobs, ref))).blob]];
    }
    const writer = await blobs.spill();
    let made: sworn.BlobRef;
    try {
      for await (const chunk of source.blobs.stream(ref.blob)) await writer.write(chunk);
    } finally {
      made = await writer.close();
    }
    if (made.sha256 !== ref.sha256) throw new SwornError("tampered", `The stored file ${ref.blob} was altered.`);
    return [
      [inJson(`${source.location.replace(/\.jsonl$/, "")}/${ref.blob}`), inJson(writer.path)],
      [ref.blob, made.blob],
    ];
  }

  return async ({ seq, kind, body }: Entry): Promise<unknown> => {
    // Every lane of the fork is the main one.
    if (kind === "branch") return {};
    const refs = blobsIn(body);
    if (!refs.length) return body;
    let text = JSON.stringify(body);
    for (const ref of refs) {
      const names =
        copies.get(ref.blob) ??
        (await copy(ref).catch((cause) => {
          if (!["tampered", "not_found"].includes(sworn.codeOf(cause) ?? "")) throw cause;
          throw new SwornError("tampered", `${sworn.messageOf(cause)} Fork from before event ${seq}, with --from.`);
        }));
      copies.set(ref.blob, names);
      for (const [old, fresh] of names) text = text.replaceAll(old, () => fresh);
    }
    return JSON.parse(text);
  };
}
