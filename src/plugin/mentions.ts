import type { AsOf, Image } from "../core/index.ts";
import type { Lane } from "./session.ts";

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|((?:\\ |[^ \t\r\n])+))/g;
const MAX_MENTIONS = 100;

/**
 * Attaches the files that a prompt names as `@path` or `@"a path"`. A word that names no file stays as it is.
 * Files go through the `read` tool, so its limits, the walls and the labels all apply.
 *
 *     const { text, ...options } = await expandMentions(prompt, session.main);
 *     await session.send(text, options);
 */
export async function expandMentions(
  prompt: string,
  lane: Lane,
): Promise<{ text: string; images?: Image[]; asOf?: AsOf[] }> {
  // A path behind a wall is tried all the same, so that the refusal is shown.
  const exists = (path: string) => lane.workspace.stat(path).then(Boolean, ({ code }) => code === "denied");
  const paths = new Set<string>();
  for (const [, quoted, bare = ""] of prompt.matchAll(MENTION)) {
    const path = quoted ?? bare.replaceAll("\\ ", " ");
    const trimmed = path.replace(/[.,;:!?)'"]{1,4}$/, "");
    if (await exists(path)) paths.add(path);
    else if (trimmed && trimmed !== path && (await exists(trimmed))) paths.add(trimmed);
  }
  if (!paths.size) return { text: prompt };
  if (paths.size > MAX_MENTIONS) lane.session.notice(`Only the first ${MAX_MENTIONS} mentioned files were attached.`);

  const expanded = { text: prompt, images: [] as Image[], asOf: [] as AsOf[] };
  for (const path of [...paths].slice(0, MAX_MENTIONS)) {
    const { status, text, images = [], asOf = [] } = await lane.call("read", { path });
    if (status !== "ok") {
      lane.session.notice(`@${path} was not attached. ${text}`);
      continue;
    }
    expanded.text += `\n\n<file path=${JSON.stringify(path)}>\n${text}\n</file>`;
    expanded.images.push(...images);
    expanded.asOf.push(...asOf);
  }
  return { ...expanded, images: expanded.images.length ? expanded.images : undefined };
}
