// dsh's session logs, version 0: a list of events, of which three kinds reach its model.
import * as z from "zod";
import { content, type Reader, replyParts, type Said } from "./foreign.ts";

const text = z.string();
const event = z.object({
  seq: z.int(),
  time: z.number(),
  data: z.looseObject({}),
  surfaceOp: z.union([z.literal("append"), z.object({ start: z.int(), end: z.int() })]).optional(),
});
const source = z.object({ kind: text, form: text.optional() });
const result = z.object({ toolCallId: text, content, isError: z.boolean().optional() });
const READ = ["user/message", "assistant/message", "tool/result", "session/title"];

export const readDsh: Reader = (line) => {
  const { type } = z.object({ type: text }).parse(line);
  if (!READ.includes(type)) return undefined;
  const fields = event.parse(line);
  return { id: String(fields.seq), time: fields.time, said: said(type, fields) };
};

function said(type: string, { data, surfaceOp }: z.infer<typeof event>): Said | undefined {
  if (type === "session/title") return { type: "name", name: text.parse(data.title) };
  const replaces = typeof surfaceOp === "object" ? surfaceOp : undefined;
  if (type === "user/message") {
    const words = content.parse(data.content);
    if (replaces) return { type: "summary", text: words.text, from: String(replaces.start), to: String(replaces.end) };
    const { kind, form } = source.parse(data.source);
    // A snapshot states dsh's own sandbox and approval policy, which would be untrue here.
    return form === "snapshot" ? undefined : { type: "message", from: kind === "user" ? undefined : "dsh", ...words };
  }
  if (replaces) return undefined; // a pruned copy, whose original is already there
  if (type === "assistant/message") {
    return { type: "reply", parts: z.object({ content: replyParts }).parse(data.message).content };
  }
  const [found] = z.object({ content: z.tuple([result]) }).parse(data.message).content;
  return { type: "result", call: found.toolCallId, failed: !!found.isError, ...found.content };
}
