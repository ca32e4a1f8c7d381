// What a notary signs. Each is a C2SP signed note whose text is two lines:
//   sworn/TYPE/v1
//   one JSON object
import * as z from "zod/mini";
import type { Route } from "../core/route.ts";
import { type Note, parseNote } from "./note.ts";
import type { Primitives } from "./primitives.ts";

declare module "../core/events.ts" {
  interface Bodies {
    /** `url` is where the harness reached the notary, so that a resumed session can go on there. */
    "notary.grant": { note: string; url?: string };
    "notary.receipt": { note: string };
    "notary.statement": { note: string };
    /** The notary's outcome of a request that the harness had already given up on. The model never sees it. */
    "notary.outcome": Reply | Failure;
  }
}

const LONGEST_NOTE = 16_384;
/** The last millisecond of the year 9999. */
const LATEST_TIME = 253_402_300_799_999;

const { optional, object } = z;
const text = z.string();
export const count = z.int().check(z.gte(0));
const time = count.check(z.lte(LATEST_TIME));
export const money = text.check(z.regex(/^(0|[1-9]\d{0,29})$/));
export const hash = text.check(z.regex(/^[A-Za-z0-9+/]{43}=$/));
const cache = { cacheRead: optional(count), cacheWrite: optional(count), cacheWriteHour: optional(count) };
const perToken = { input: count, output: count, ...cache };
export const usage = object({ ...perToken, billed: optional(money) });
export const price = object({ ...perToken, tiers: optional(z.array(object({ ...perToken, above: count }))) });

const terms = object({
  provider: text,
  model: text,
  api: text,
  baseUrl: text,
  // A quirk can add fields to a request, such as a forced call, so only the notary's own may be recorded.
  quirks: z.record(text, z.unknown()),
  price: optional(price),
});

const SHAPES = {
  grant: object({
    id: text.check(z.regex(/^[0-9a-f]{32}$/)),
    session: text,
    key: text,
    client: text,
    previous: optional(text),
    spent: money,
    ceiling: optional(money),
    time,
  }),
  receipt: object({
    grant: text,
    number: count,
    request: count,
    size: count,
    root: hash,
    route: terms,
    digest: hash,
    reserve: money,
    outcome: z.enum(["reply", "failure"]),
    commitment: hash,
    accepted: z.boolean(),
    usage: optional(usage),
    charge: money,
    time,
  }),
  statement: object({ grant: text, calls: count, total: money, size: count, root: hash, time }),
};

export type Notarial = { [T in keyof typeof SHAPES]: z.infer<(typeof SHAPES)[T]> };
export type Grant = Notarial["grant"];
export type Receipt = Notarial["receipt"];
export type Statement = Notarial["statement"];

/** The part of a route that says where a request goes, how it is written and what it costs, with its fields in one fixed order. */
export const termsOf = (route: Route): Receipt["route"] => terms.parse(route);

export const notarialText = <T extends keyof Notarial>(type: T, fields: Notarial[T]): string =>
  `sworn/${type}/v1\n${JSON.stringify(fields)}\n`;

/** Undefined for anything but a well-formed note of this type. Its signature is not checked. */
export function parseNotarial<T extends keyof Notarial>(
  primitives: Primitives,
  type: T,
  signed: unknown,
): { note: Note; fields: Notarial[T] } | undefined {
  const note = typeof signed === "string" && signed.length <= LONGEST_NOTE ? parseNote(primitives, signed) : undefined;
  if (note?.signatures.length !== 1) return undefined;
  const [heading, json = "", ...rest] = note.text.split("\n");
  if (heading !== `sworn/${type}/v1` || rest.length !== 1) return undefined;
  try {
    return { note, fields: SHAPES[type].parse(JSON.parse(json)) as Notarial[T] };
  } catch {
    return undefined;
  }
}
