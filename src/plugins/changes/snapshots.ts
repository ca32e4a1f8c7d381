// Takes a workspace's snapshots, each on top of the one before, and knows when the workspace is too large for them.
import type { FileTree } from "../../plugin/file-tree.ts";
import { codeOf, type Host, messageOf } from "../../plugin/index.ts";
import type { Cache } from "./cache.ts";
import { Rules, withOuterRules } from "./rules.ts";
import { scan } from "./scan.ts";
import type { Snapshot } from "./snapshot.ts";
import { type Index, indexesUnder } from "./tracked.ts";

export class Snapshots {
  /** The newest of the whole workspace that this process took. */
  last?: Snapshot;
  /** Why the workspace as a whole gets no snapshot. */
  tooLarge?: string;
  private readonly indexOf: (folder: string) => Index;

  constructor(
    private readonly host: Host,
    private readonly tree: FileTree,
    private readonly cache: Cache,
    private readonly hidden: string[],
  ) {
    const { root } = tree.workspace;
    this.indexOf = indexesUnder(root, cache.folder);
    if (tree.local && (root === "/" || `${host.paths.home}/`.startsWith(`${root}/`)))
      this.tooLarge = "it holds the home folder";
  }

  get latest(): Snapshot | undefined {
    return this.last ?? (this.tree.local ? this.cache.load("latest")?.start : undefined);
  }

  async take(previous: Snapshot | undefined, only?: string[], signal?: AbortSignal): Promise<Snapshot> {
    const { tree, cache, host, indexOf } = this;
    if (!only) this.last = undefined;
    const bare = Rules.none(JSON.stringify([this.hidden, host.settings.sandbox]));
    const rules = tree.local ? await withOuterRules(bare, tree.workspace.root, host) : bare;
    const snapshot = await scan({ tree, cache, rules, bare, indexOf, previous, only, signal });
    if (!only) this.last = snapshot;
    return snapshot;
  }

  /** The whole workspace, unless it is too large. */
  async whole(signal?: AbortSignal): Promise<Snapshot | undefined> {
    const previous = this.cache.usable(this.tooLarge ? undefined : this.latest);
    try {
      return this.tooLarge ? undefined : await this.take(previous, undefined, signal);
    } catch (error) {
      if (codeOf(error) !== "limit") throw error;
      this.tooLarge = messageOf(error);
    }
  }
}
