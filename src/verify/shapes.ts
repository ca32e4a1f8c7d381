// The shapes of the core's bodies. Whoever holds the key can sign anything, so each body is checked before the fold
// or a claim reads it. Fields that are not listed are ignored.
import * as z from "zod/mini";
import { array, object, optional } from "zod/mini";
import { type Entry, isPluginKind, type Kind } from "../core/events.ts";
import { count, money, price, usage } from "../proof/notarial.ts";

const text = z.string();
const flag = z.boolean();
const texts = array(text);

const blobFields = { blob: text, size: count, sha256: text };
const blob = object(blobFields);
const images = optional(array(object({ ...blobFields, mediaType: text })));
const asOf = optional(array(object({ source: text, version: optional(text), date: optional(z.number()) })));
const sections = array(object({ name: text, text }));
const mounted = { plugins: texts, kinds: z.record(text, object({ skippable: flag })) };
const intent = object({ call: text, tool: optional(text), repeatable: optional(flag) });
const result = object({
  call: text,
  status: z.enum(["ok", "error", "denied", "cancelled", "not_started", "unknown"]),
  text,
  images,
  output: optional(blob),
  asOf,
});
const part = z.discriminatedUnion("type", [
  object({ type: z.enum(["text", "reasoning"]), text }),
  object({ type: z.literal("call"), name: text, args: text, id: optional(text) }),
]);

const SHAPES: Record<Exclude<Kind, `${string}.${string}`>, z.ZodMiniType> = {
  session: object({
    ...mounted,
    harness: text,
    cwd: text,
    baseCommit: optional(text),
    parent: optional(object({ session: text, size: count, root: text, event: count })),
    imported: optional(text),
  }),
  mounted: object(mounted),
  key: object({ key: text }),
  recovery: object({ torn: optional(blob) }),
  erase: object({ events: array(count), reason: optional(text) }),
  name: object({ name: text }),
  budget: object({ ceiling: money }),
  branch: object({ from: optional(object({ lane: text, call: optional(text) })) }),
  route: object({
    provider: text,
    model: text,
    api: text,
    baseUrl: text,
    contextWindow: count,
    maxOutput: optional(count),
    price: optional(price),
    quirks: object({}),
  }),
  setup: object({ sections, tools: array(object({ name: text, description: text })) }),
  span: object({ salt: text }),
  message: object({ text, images, mode: z.enum(["steer", "queue"]), from: optional(text), asOf }),
  withdraw: object({ messages: array(count) }),
  admit: object({ messages: array(count) }),
  note: object({ from: text, text, sections: optional(sections), needsReply: optional(flag), asOf }),
  request: object({
    digest: text,
    bytes: count,
    textBytes: count,
    images: count,
    maxOutput: optional(count),
    reserve: optional(money),
    aside: optional(text),
  }),
  reply: object({ parts: array(part), stop: z.enum(["end", "length", "refused"]), usage: optional(usage) }),
  failure: object({ code: text, message: text, accepted: flag, usage: optional(usage) }),
  call: intent,
  result,
  subcall: intent,
  subresult: result,
  question: object({ type: z.enum(["approval", "input"]), text, call: optional(text), rules: optional(texts) }),
  answer: object({ question: count, allow: flag, by: text, remember: optional(flag) }),
  mask: object({
    reason: text,
    texts: optional(array(object({ seq: count, text }))),
    args: optional(array(object({ call: text, args: text }))),
    span: optional(object({ from: count, to: count, text, keep: optional(array(count)) })),
    drop: optional(z.enum(["images", "reasoning"])),
  }),
  unmask: object({ mask: count }),
  end: object({ reason: text, message: optional(text) }),
};

/** Why an event cannot be read, if it cannot. */
export function misshapen({ kind, body }: Entry): string | undefined {
  if (isPluginKind(kind)) return undefined;
  if (!Object.hasOwn(SHAPES, kind)) return `its kind, ${kind}, is unknown`;
  const error = body && SHAPES[kind as keyof typeof SHAPES].safeParse(body).error;
  return error && `its body (${kind}) is malformed: ${describeIssue(error)}`;
}

export function describeIssue({ issues: [issue] }: z.core.$ZodError): string {
  const path = issue?.path.join(".");
  if (issue?.code === "unrecognized_keys") return `"${path && `${path}.`}${issue.keys[0]}" is not a known key`;
  const place = path ? `"${path}"` : "it";
  if (issue?.code === "invalid_type") return `${place} must be of type ${issue.expected}`;
  return `${place} ${issue?.code === "custom" ? issue.message : "has a value that is not allowed"}`;
}
