import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { noteFiles } from "../../plugin/documents.ts";
import type {} from "../../plugin/flows.ts";
import { SwornError, tool } from "../../plugin/index.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import { listNotes, readNote } from "./notes.ts";

export const memoryTool = (folder: string) =>
  tool({
    name: "memory",
    description:
      "Keep notes about this project for later sessions. {name, text} saves one, replacing any of that name; its first " +
      "line is shown in every session. {name} reads, {name, delete: true} deletes, {} lists. Save no secrets.",
    input: z.object({
      name: z.optional(z.string()),
      text: z.optional(z.string().check(z.maxLength(32_000))),
      delete: z.optional(z.boolean()),
    }),
    repeatable: true,
    async run({ name, text, delete: remove }, { lane }) {
      if (!name && !text && !remove) return (await listNotes(folder, 1000)) || "No notes yet.";
      const wanted = `${name?.replace(/\.md$/i, "") ?? ""}.md`;
      const known = noteFiles(folder).find((file) => file.toLowerCase() === wanted.toLowerCase());
      if (!known && !/^[\p{L}\p{N}][\p{L}\p{N}_ .-]{0,63}\.md$/u.test(wanted)) {
        throw new SwornError("invalid", "Give the note a name of up to 64 letters, digits, spaces and hyphens.");
      }
      const path = join(folder, known ?? wanted);
      if (text && !remove) {
        const { labels } = lane.state;
        const head = labels.length || /^\s*---/.test(text) ? `---\nlabels: ${JSON.stringify(labels)}\n---\n` : "";
        replaceFile(path, `${head}${text.trim()}\n`);
        return `Saved ${name}.`;
      }
      if (!known) throw new SwornError("not_found", `There is no note "${name}". Call memory with {} to list them.`);
      if (!remove) {
        const note = await readNote(path);
        const barred = await lane.session.find("flows")?.whyNotShown(note.labels, lane);
        if (barred) throw new SwornError("denied", barred);
        return { ...note, asOf: [{ source: path, date: statSync(path).mtime.getTime() }] };
      }
      rmSync(path);
      return `Deleted ${name}.`;
    },
  });
