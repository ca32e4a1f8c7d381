// The tools of a forger who holds the runtime's key and a notary's token, and can change the runtime itself.
import { createPrivateKey, sign } from "node:crypto";
import { apply, emptyState, laneOf } from "../../src/core/state.ts";
import { primitives } from "../../src/plugin/primitives.ts";
import { models } from "../../src/plugins/models/index.ts";
import { notary } from "../../src/plugins/notary/index.ts";
import { formatKey, formatNote, parseKey } from "../../src/proof/note.ts";
import { readEvents } from "../../src/proof/record.ts";
import { Renderer } from "../../src/wire/index.ts";
import { pack, unpack } from "../verify/forger.mjs";

export type Events = any[] & { nth(kind: string, n?: number): any };

/** The machine's own signing key, in the shape that `pack` takes. */
export function stolenKey(box: { read(name: string): string }) {
  const jwk = JSON.parse(box.read("~/.local/share/sworn/signing-key.json"));
  const text = formatKey(primitives, jwk.kid, Buffer.from(jwk.x, "base64url"));
  const key = createPrivateKey({ format: "jwk", key: jwk });
  const note = (message: string) =>
    formatNote(primitives, message, parseKey(primitives, text) as any, sign(null, Buffer.from(message), key));
  return { text, note };
}

/** A record as events to edit. `nth("reply", -1)` is the last reply. */
export function eventsOf(record: Uint8Array): Events {
  const events = unpack(record);
  return Object.assign(events, {
    nth: (kind: string, n = 0) => events.filter((event: any) => event.kind === kind).at(n),
  });
}

/** Works each request's digest and size out again, so that the record agrees with itself. */
export async function mendRequests(events: any[], key: any): Promise<void> {
  const state = emptyState();
  for (const entry of readEvents(pack(events, key))) {
    if (entry.kind === "request" && entry.body) {
      const lane = laneOf(state, entry.lane);
      const rendered = await new Renderer({ primitives, readBlob: () => Promise.reject() }).render(lane, entry.body);
      const { bytes, textBytes, images } = rendered;
      Object.assign(events[entry.seq].body, { digest: rendered.digest(lane.salt as string), bytes, textBytes, images });
    }
    apply(state, entry);
  }
}

/** Edits a record, mends its requests, and signs every checkpoint again. */
export async function forge(record: Uint8Array, key: any, edit: (events: Events) => unknown): Promise<Uint8Array> {
  const events = eventsOf(record);
  await edit(events);
  await mendRequests(events, key);
  return pack(events, key);
}

/** Turns events into ones that say nothing, so that the numbers of the rest still hold. */
export function drop(...events: any[]): void {
  for (const event of events) Object.assign(event, { kind: "gap.none", body: {} });
}

/** Changes fields of a grant, receipt or statement. With no `signer`, its signature stays as it was. */
export function amend(event: any, fields: object, signer?: { note(text: string): string }): void {
  const [heading, json, ...signature] = event.body.note.split("\n");
  const text = `${heading}\n${JSON.stringify({ ...JSON.parse(json), ...fields })}\n`;
  event.body.note = signer ? signer.note(text) : text + signature.join("\n");
}

export interface Cheat {
  /** Stands between the runtime and the notary. `hide` keeps an exchange's receipt out of the record for good. */
  send?(call: any, tools: { send(call: any): Promise<any[]>; hide(exchange: any[]): void }): Promise<any[]>;
  route?(route: any): any;
}

/** A runtime that lies while the session runs, so that every root which the notary sees is the forged record's. */
export const dishonest = (cheat: Cheat) => ({
  ...notary(models()),
  async setup(host: any) {
    const parts: any = await notary(models()).setup(host);
    const { route, send } = parts.provides.model;
    const hide = ([, receipt]: any[]) => parts.listeners[0]({ type: "event", event: receipt });
    const model = {
      route: async (...args: any[]) => (cheat.route ?? ((same) => same))(await route(...args)),
      send: (call: any) => (cheat.send ? cheat.send(call, { send, hide }) : send(call)),
    };
    return { ...parts, provides: { model } };
  },
});
