// What screens, hosts and other plugins know of file changes, checks and plan mode. It brings no library.

import type { State } from "../core/state.ts";
import { sameBytes } from "../proof/primitives.ts";
import {
  type Change,
  type ChangeEvent,
  type Content,
  gitMode,
  netChanges,
  ofTurn,
  type ReadBlob,
  type TurnSummary,
  textIn,
  turnStacks,
} from "../rules/changes.ts";

export * from "../rules/changes.ts";

export interface Restored {
  /** The turns that were undone or redone. Empty if there was nothing to do. */
  turns: number[];
  restored: string[];
  /** Left as they are, because they have changed since, cannot be written or are not covered. */
  kept: string[];
  /** The above in words, for the user. */
  text: string;
}

declare module "./parts.ts" {
  interface Seams {
    /** Each needs the main lane at rest, and tells the model what it did. */
    changes: {
      undo(): Promise<Restored>;
      redo(): Promise<Restored>;
      /** Puts the files as they stood at an event, by whole turns. Call it after `lane.branch(seq)`. */
      rewind(seq: number): Promise<Restored>;
    };
    /** Paths and globs that a policy hides from commands. Snapshots never copy them. */
    hidden: { paths(): string[] };
  }
}

declare module "../core/events.ts" {
  interface Bodies {
    /** The command that must pass from here on. Without one, the goal is cleared. */
    "check.goal": { command?: string };
    /** `call` is the subcall that ran it. Rounds count from 0 in each turn. */
    "check.result": { turn: number; round: number; command: string; call: string; passed: boolean };
    "check.summary": TurnSummary;
    "plan.mode": { on: boolean };
  }
}

export const goalOf = (state: State): string | undefined => state.byKind["check.goal"]?.at(-1)?.body.command;

/** The mode belongs to the session, so no lane or branch escapes it. */
export const isPlanning = (state: State): boolean => state.byKind["plan.mode"]?.at(-1)?.body.on ?? false;

/** A name as git writes it in a patch. */
function quoted(name: string): string {
  const octal = (char: string) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const escaped = name.replace(/[^ !#-[\]-~\x80-\uffff]/g, octal);
  return escaped === name ? name : `"${escaped}"`;
}

export interface PatchOptions {
  /** The workspace's place in its repository. Without it, `git apply` in that folder skips every file and says nothing. */
  prefix?: string;
  /** Writes a binary file's content. By default it is only named. */
  binary?(before: Content | undefined, after: Content | undefined): string;
}

/** A patch in git's format. */
export async function formatChanges(files: readonly Change[], { prefix = "", binary }: PatchOptions = {}) {
  const { unifiedDiff } = await import("./diff.ts");
  const format = ({ path, before, after }: Change): string => {
    if (before && after && before.link !== after.link) return format({ path, before }) + format({ path, after });
    const [a, b] = [quoted(`a/${prefix}${path}`), quoted(`b/${prefix}${path}`)];
    const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
    const [was, is] = [before && gitMode(before), after && gitMode(after)];
    let head = `diff --git ${a} ${b}\n`;
    if (!was || !is) head += is ? `new file mode ${is}\n` : `deleted file mode ${was}\n`;
    else if (was !== is) head += `old mode ${was}\nnew mode ${is}\n`;
    if (before && after && sameBytes(before.bytes, after.bytes)) return was === is ? "" : head;
    const [old, text] = [before ? textIn(before) : "", after ? textIn(after) : ""];
    if (old === undefined || text === undefined)
      return head + (binary?.(before, after) ?? `Binary files ${from} and ${to} differ\n`);
    if (old === text) return head;
    const diff = unifiedDiff("", old, text);
    return `${head}--- ${from}\n+++ ${to}\n${diff.slice(diff.indexOf("@@"))}`;
  };
  return files.map(format).join("");
}

/** The patch of the last turn whose changes stand, or of all the events. */
export async function diffOf(events: readonly ChangeEvent[], readBlob: ReadBlob, all = false): Promise<string> {
  const chosen = all ? events : ofTurn(events, turnStacks(events).done.at(-1));
  const { files } = await netChanges(chosen, readBlob);
  // Git skips what comes before the first file.
  const apart = new Set(chosen.flatMap(({ body }) => body.shelved?.files.map(({ path }) => path) ?? []));
  const named = [...apart].map(
    (path) => `# Also changed, and not shown since it is ignored or large: ${quoted(path)}\n`,
  );
  return named.join("") + (await formatChanges(files, { prefix: chosen[0]?.body.prefix }));
}
