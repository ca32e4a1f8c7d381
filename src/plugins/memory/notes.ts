import { statSync } from "node:fs";
import { join } from "node:path";
import { noteFiles, notLoaded, ownFiles, readText } from "../../plugin/documents.ts";
import { parseMarkdown } from "../../plugin/front-matter.ts";

const MAX_LISTED = 50;

/** `labels` are those of the session that wrote it. */
export async function readNote(path: string): Promise<{ text: string; labels: string[] }> {
  const { fields, body } = await parseMarkdown(await readText(ownFiles, path));
  return { text: body, labels: [fields.labels ?? []].flat().map(String) };
}

/** The newest notes, each with its first line, in order of name so that the list changes as little as it can. */
export async function listNotes(folder: string, most = MAX_LISTED): Promise<string> {
  const time = (file: string) => statSync(join(folder, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const files = noteFiles(folder).map((file) => ({ file, time: time(file) }));
  const lines: string[] = [];
  for (const { file } of files.sort((a, b) => b.time - a.time).slice(0, most)) {
    const line = await readNote(join(folder, file)).then(
      // Labelled text may enter a session only through a call, which passes its labels on.
      ({ text, labels }) =>
        labels.length ? "(labelled)" : (text.split("\n", 1)[0] ?? "").slice(0, 160).toWellFormed(),
      (error) => notLoaded("It", error),
    );
    lines.push(`- ${file.slice(0, -3)}: ${line}`);
  }
  const more = files.length > most ? [`And ${files.length - most} older notes.`] : [];
  return [...lines.sort(), ...more].join("\n");
}
