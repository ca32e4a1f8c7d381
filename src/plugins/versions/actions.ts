// What `/versions` and `sworn versions` do.
import { revealed } from "../../core/text.ts";
import { unifiedDiff } from "../../plugin/diff.ts";
import { printable, SwornError } from "../../plugin/index.ts";
import { contentOf, type Disk, ownDisk } from "./disk.ts";
import type { Content, History, Version } from "./history.ts";

/** `made` is the version that a rollback added. */
export async function act(words: string[], history: History, project: Disk): Promise<{ text: string; made?: Version }> {
  const [action = "list", number = "", ...extra] = words;
  if (action === "list" && !number) return { text: list(history) };
  if (!["diff", "rollback", "approve"].includes(action) || !/^\d+$/.test(number) || extra.length) {
    throw new SwornError("usage", "Use versions alone to list them, or with diff N, rollback N or approve N.");
  }
  const version = history.get(Number(number));
  if (action === "diff") return { text: diffOf(version) };
  if (action === "rollback") return rollBack(version, history, version.own ? ownDisk : project);
  if (!history.waiting().includes(version.id)) return { text: `Version ${version.id} needs no approval.` };
  history.approve(version.id);
  return { text: `Approved version ${version.id}.` };
}

function list(history: History): string {
  const waiting = new Set(history.waiting());
  const lines = history.ids().map((id) => {
    const { time, path, before, after, origin } = history.get(id);
    const what = after ? (before ? "changed" : "created") : "deleted";
    const by =
      "rollback" in origin
        ? `rollback of ${origin.rollback}`
        : `session ${origin.session}${origin.call ? `, call ${origin.call}` : ""}`;
    const when = `${new Date(time).toISOString().slice(0, 16)}Z`;
    return `${id}  ${when}  ${what}  ${path.replaceAll("\n", " ")}  (${by})${waiting.has(id) ? "  not approved" : ""}`;
  });
  return printable(lines.join("\n")) || "The agent has changed no skill, prompt or memory in this project.";
}

export function diffOf({ path, before, after }: Version): string {
  const textOf = (side?: Content) =>
    side &&
    (side.base64 === undefined
      ? `(over 1 MB, or erased: ${side.version})\n`
      : Buffer.from(side.base64, "base64").toString());
  const diff = unifiedDiff(path.slice(1), textOf(before), textOf(after)).replaceAll("\r\n", "\n");
  return revealed(diff).trimEnd();
}

/** What the file holds now becomes a version first, so a rollback loses nothing and can be rolled back. */
async function rollBack({ id, path, kind, own, before }: Version, history: History, disk: Disk) {
  if ((await disk.resolve(path)) !== path) {
    throw new SwornError("denied", `${printable(path)} now leads elsewhere through a link. Remove the link first.`);
  }
  const content = await contentOf(disk, path);
  const now = content && { ...content, mode: disk.modeOf(path) };
  if (now?.version === before?.version)
    return { text: `${printable(path)} is already as it was before version ${id}.` };
  if ([now, before].some((side) => side && side.base64 === undefined)) {
    throw new SwornError("limit", `${printable(path)} is or was over 1 MB, or its copy was erased. Change it by hand.`);
  }
  const made = history.get(history.add({ path, kind, own, before: now, after: before, origin: { rollback: id } }));
  if (before) await disk.write(path, Buffer.from(before.base64 ?? "", "base64"), now ? undefined : before.mode);
  else await disk.remove(path);
  return { text: `${printable(path)} is as it was before version ${id}. This is version ${made.id}.`, made };
}
