// Brings a pi or dsh session in. Nothing in it is proven: the record says so, and holds no request or cost for it.
import { storeImage } from "../../plugin/images.ts";
import {
  type Blobs,
  callId,
  codeOf,
  type Draft,
  type Image,
  isKind,
  laneOf,
  MAIN,
  oneLine,
} from "../../plugin/index.ts";
import { secretMasker } from "../../plugin/secrets.ts";
import type { Recorder } from "../../runtime/recorder.ts";
import type { Agent } from "../agent.ts";
import { comeToRest, seedSession } from "../seed.ts";
import type { ForeignEntry, Said } from "./foreign.ts";
import { readForeign } from "./read.ts";

export interface Imported {
  session: string;
  harness: string;
  entries: number;
  /** The file ended in half an entry, which was left out. */
  cut: boolean;
}

/** The new session belongs to the agent's folder. */
export async function importSession(agent: Agent, path: string): Promise<Imported> {
  const { harness, entries, cut } = await readForeign(path);
  const session = await agent.withSeams((seams) =>
    seedSession(agent, seams, { imported: harness }, async (blobs) => {
      const known = seams.find("credentials")?.secrets() ?? [];
      const mask = secretMasker(() => known);
      const images = new Map<Said, Image[]>();
      for (const { said } of entries) {
        if (!said) continue;
        await maskSecrets(said, mask);
        if ("images" in said && said.images.length) images.set(said, await storeImages(said, blobs));
      }
      return (recorder) => write(recorder, entries, images);
    }),
  );
  return { session, harness, entries: entries.filter(({ said }) => said).length, cut };
}

async function maskSecrets(said: Said, mask: (text: string) => Promise<string>): Promise<void> {
  if (said.type === "name") said.name = oneLine(await mask(said.name), 200);
  else if (said.type !== "reply") said.text = await mask(said.text);
  else {
    for (const part of said.parts) {
      if (part.type !== "call") part.text = await mask(part.text);
      else {
        // String by string, since JSON's escapes would hide a secret from its pattern.
        const pieces = part.args.split(/("[^"\\]*(?:\\.[^"\\]*)*")/s);
        for (const [at, piece] of pieces.entries()) pieces[at] = await maskLiteral(piece, mask);
        part.args = await mask(pieces.join(""));
      }
    }
  }
}

async function maskLiteral(piece: string, mask: (text: string) => Promise<string>): Promise<string> {
  try {
    return piece.startsWith('"') ? JSON.stringify(await mask(JSON.parse(piece))) : piece;
  } catch (error) {
    if (error instanceof SyntaxError) return piece;
    throw error;
  }
}

async function storeImages(said: { text: string; images: string[] }, blobs: Blobs): Promise<Image[]> {
  const stored: Image[] = [];
  for (const base64 of said.images) {
    try {
      stored.push(await storeImage(blobs, Buffer.from(base64, "base64")));
    } catch (error) {
      if (codeOf(error) !== "invalid" && codeOf(error) !== "limit") throw error;
      said.text += "\n[An image could not be imported.]";
    }
  }
  return stored;
}

function write(recorder: Recorder, entries: ForeignEntry[], images: Map<Said, Image[]>): void {
  const lane = () => laneOf(recorder.state, MAIN);
  /** By the foreign id: the events at which each entry starts and ends. */
  const places = new Map<string, { first: number; leaf: number | null }>();
  let time: number | undefined;
  const append = (draft: Draft, parent?: number | null) => recorder.append(MAIN, { ...draft, time }, parent).seq;

  function add(said: Said): void {
    const { context, calls, turn } = lane();
    const firstOf = (id: string | undefined) => places.get(id ?? "")?.first;
    switch (said.type) {
      case "name":
        return void append({ kind: "name", body: { name: said.name } });
      case "message": {
        const { text, from } = said;
        if (turn && !from) append({ kind: "end", body: { reason: "cancelled" } });
        if (from && !images.has(said)) return void append({ kind: "note", body: { from, text } });
        const seq = append({ kind: "message", body: { text, from, images: images.get(said), mode: "steer" } });
        return void append({ kind: "admit", body: { messages: [seq] } });
      }
      case "reply":
        if (!said.parts.length) return; // a failed attempt
        append({ kind: "reply", body: { parts: said.parts, stop: "end" } });
        if (turn && !lane().calls.length) append({ kind: "end", body: { reason: "done" } });
        return;
      case "result": {
        const reply = recorder.state.events[Number.parseInt(calls[0]?.id ?? "", 10)];
        const index = isKind(reply, "reply")
          ? reply.body.parts.findIndex((part) => "id" in part && part.id === said.call)
          : -1;
        if (!reply || index < 0) return void append({ kind: "note", body: { from: "a tool", text: said.text } });
        const status = said.failed ? "error" : "ok";
        const body = { call: callId(reply.seq, index), status, text: said.text, images: images.get(said) } as const;
        return void append({ kind: "result", body });
      }
      case "edit": {
        const item = context.find(({ seq }) => seq === firstOf(said.target));
        if (!item) return;
        const { seq, type } = item;
        const change =
          type === "reply" ? { span: { from: seq, to: seq, text: said.text } } : { texts: [{ seq, text: said.text }] };
        return void append({ kind: "mask", body: { reason: "edit", ...change } });
      }
      case "summary": {
        const indexOf = (id: string | undefined) => context.findIndex(({ seq }) => seq === firstOf(id));
        // The first entry that is kept may be no part of the conversation, such as a change of model.
        const kept = firstOf(said.before) ?? Infinity;
        const isKept = ({ seq }: { seq: number }) => seq >= kept && recorder.state.events[seq]?.kind !== "mask";
        const end = said.to ? indexOf(said.to) + 1 : context.findIndex(isKept);
        const span = context.slice(Math.max(0, indexOf(said.from)), end < 0 ? undefined : end);
        const [from, to] = [span[0]?.seq, span.at(-1)?.seq];
        const text = `Earlier steps, summarised before the import.\n${said.text}`;
        if (from === undefined || to === undefined)
          return void append({ kind: "note", body: { from: "summary", text } });
        const keep = span.filter(({ type }) => type === "user").map(({ seq }) => seq);
        return void append({ kind: "mask", body: { reason: "summary", span: { from, to, keep, text } } });
      }
    }
  }

  let previous: string | null = null;
  for (const entry of entries) {
    const { id, parent = previous, said } = entry;
    time = Number.isSafeInteger(entry.time) && Number(entry.time) >= 0 ? entry.time : time;
    const from = parent === null ? 0 : places.get(parent)?.leaf;
    if (parent !== previous && from !== undefined) append({ kind: "branch", body: {} }, from);
    const first = recorder.state.events.length + Number(said?.type === "message" && !said.from && !!lane().turn);
    if (said) add(said);
    places.set(id, { first, leaf: lane().leaf });
    previous = id;
  }
  comeToRest(recorder, "the session was imported in the middle of it");
}
