// Another harness's session, in the one form that the importer writes from.
import * as z from "zod";
import type { Part } from "../../plugin/index.ts";

export interface Content {
  text: string;
  /** In base64. */
  images: string[];
}

export type Said =
  | ({ type: "message" /** Set unless the user wrote it. */; from?: string } & Content)
  | { type: "reply"; parts: Part[] }
  | ({ type: "result"; call: string; failed: boolean } & Content)
  /** Stands in for the entries from `from` (or the start) up to `to`, or up to the one `before`. */
  | { type: "summary"; text: string; from?: string; to?: string; before?: string }
  /** New text for one entry. */
  | { type: "edit"; target: string; text: string }
  | { type: "name"; name: string };

export interface ForeignEntry {
  id: string;
  /** Undefined for the entry before it, and null for a new root. */
  parent?: string | null;
  time?: number;
  /** Undefined for what is no part of the conversation. */
  said?: Said;
}

/** Reads one line after the header. Throws a ZodError if a kind that it knows has another shape. */
export type Reader = (line: unknown) => ForeignEntry | undefined;

const block = z.looseObject({ type: z.string(), text: z.string().optional(), data: z.string().optional() });

export const content = z.union([z.string(), z.array(block)]).transform((blocks): Content => {
  if (typeof blocks === "string") return { text: blocks, images: [] };
  const images = blocks.flatMap(({ type, data }) => (type === "image" && data ? data : []));
  const texts = blocks.flatMap(
    ({ type, text, data }) => text ?? (type === "image" && data ? [] : `[${type} not imported]`),
  );
  return { text: texts.join("\n"), images };
});

const replyBlock = z.looseObject({
  type: z.string(),
  text: z.string().optional(),
  thinking: z.string().optional(),
  id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.unknown().optional(),
});

/** Signatures are left out: they hold only for the model and the request that made them. */
export const replyParts = z.array(replyBlock).transform((blocks) =>
  blocks.map(({ type, text, thinking, id, name, arguments: args = {} }): Part => {
    if (name !== undefined)
      return { type: "call", id, name, args: typeof args === "string" ? args : JSON.stringify(args) };
    return type === "text" ? { type, text: text ?? "" } : { type: "reasoning", text: thinking ?? text ?? "" };
  }),
);
