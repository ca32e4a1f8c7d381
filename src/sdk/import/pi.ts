// pi's session files, versions 2 and 3: entries with `id` and `parentId` that form a tree.
import * as z from "zod";
import { content, type Reader, replyParts, type Said } from "./foreign.ts";

const text = z.string();
const entry = z.looseObject({ type: text, id: text, parentId: text.nullable(), timestamp: text });
const note = (from: string, words: string): Said => ({ type: "message", from, text: words, images: [] });

export const readPi: Reader = (line) => {
  const { id, parentId, timestamp, ...rest } = entry.parse(line);
  return { id, parent: parentId, time: Date.parse(timestamp), said: said(rest) };
};

function said(line: Record<string, unknown>): Said | undefined {
  switch (line.type) {
    case "message":
      return message(z.looseObject({ role: text }).parse(line.message));
    case "custom_message":
      return { type: "message", from: "pi", ...content.parse(line.content) };
    case "branch_summary":
      return note("branch", text.parse(line.summary));
    case "compaction":
      return { type: "summary", text: text.parse(line.summary), before: text.optional().parse(line.firstKeptEntryId) };
    case "context_edit": {
      const replacement = z.object({ content }).nullable().parse(line.replacement);
      return { type: "edit", target: text.parse(line.targetId), text: replacement?.content.text ?? "[Left out.]" };
    }
    case "session_info":
      return line.name ? { type: "name", name: text.parse(line.name) } : undefined;
    default:
      return undefined;
  }
}

function message(fields: Record<string, unknown>): Said | undefined {
  switch (fields.role) {
    case "user":
      return { type: "message", ...content.parse(fields.content) };
    case "assistant":
      return { type: "reply", parts: replyParts.parse(fields.content) };
    case "toolResult":
      return {
        type: "result",
        call: text.parse(fields.toolCallId),
        failed: !!fields.isError,
        ...content.parse(fields.content),
      };
    case "bashExecution":
      if (fields.excludeFromContext) return undefined;
      return note("shell", `$ ${text.parse(fields.command)}\n${text.parse(fields.output)}`);
    case "custom":
    case "hookMessage":
      return { type: "message", from: "pi", ...content.parse(fields.content) };
    default:
      return undefined; // the system prompt is Sworn's own from here on
  }
}
