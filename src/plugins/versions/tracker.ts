// Finds what changed by comparing the files themselves, so that a shell command's changes count too.
import { join } from "node:path";
import { documentFolders, memoryFolder, ownFiles, projectFolders } from "../../plugin/documents.ts";
import { type Host, type Lane, SwornError } from "../../plugin/index.ts";
import { serial } from "../../plugin/serial.ts";
import { contentOf, type Disk, diskOf, ownDisk } from "./disk.ts";
import { type Change, History, type Tracked, type Version } from "./history.ts";

const MAX_FILES = 5000;
/** A file's time is too coarse to show a change this soon after the last. */
const RACY_MS = 2000;
const NOT_CODE = /\.(md|markdown|txt|rst|csv|png|jpe?g|gif|webp|pdf)$/i;

const isCode = (path: string, { kind }: Pick<Change, "kind">) => kind === "skills" && !NOT_CODE.test(path);
const codeIn = (files: Map<string, Tracked>) => new Map([...files].filter(([path, file]) => isCode(path, file)));

const differences = (earlier: Map<string, Tracked>, now: Map<string, Tracked>) =>
  [...new Map([...earlier, ...now])].flatMap(([path, { kind, own, via }]) => {
    const [before, after] = [earlier.get(path)?.content, now.get(path)?.content];
    return before?.version === after?.version ? [] : { path, via, kind, own, before, after };
  });

export class Tracker {
  private readonly history: History;
  private known = new Map<string, Tracked>();
  /** Whether a scan has met more files than are watched. */
  private isCut = false;
  private readonly inTurn = serial();

  constructor(private readonly host: Host) {
    this.history = new History(host.paths, host.cwd);
  }

  /** Takes the files as they are now. The code among them is noted on disk, so that a kill cannot spare it approval. */
  async begin(lane: Lane): Promise<void> {
    await this.recover(lane);
    await this.inTurn(async () => {
      this.known = await this.scan();
      this.history.watch(lane.session.id, codeIn(this.known));
    });
  }

  /** Records what differs from the last look as the lane's work. */
  look(lane: Lane, call?: string): Promise<void> {
    return this.inTurn(async () => {
      const earlier = this.known;
      this.known = await this.scan();
      // A file that is now past the bound has not been deleted.
      const changes = differences(earlier, this.known).filter(({ after }) => after || !this.isCut);
      for (const change of changes) this.add(change, { session: lane.session.id, call }, lane);
    });
  }

  async end(lane: Lane): Promise<void> {
    await this.look(lane);
    this.history.unwatch(lane.session.id);
  }

  /** Records the code that was changed under a turn which has not ended: one that was killed, or is another session's. */
  recover(lane: Lane): Promise<void> {
    return this.inTurn(async () => {
      for (const { session, files, isOver } of this.history.watches()) {
        const changes = differences(files, codeIn(await this.scan()));
        const kept = changes.length ? this.history.ids().map((id) => this.history.get(id)) : [];
        for (const change of changes) {
          const last = kept.findLast(({ path }) => path === change.path);
          if (!last || last.after?.version !== change.after?.version) this.add(change, { session }, lane);
        }
        if (isOver) this.history.unwatch(session);
      }
    });
  }

  private add(change: Omit<Change, "origin">, origin: { session: string; call?: string }, lane: Lane): void {
    const waits = change.after !== undefined && isCode(change.path, change);
    const id = this.history.add({ ...change, origin }, waits);
    record(lane, { ...change, id }, origin.call, waits);
    const held = waits ? " It is code, so the skill waits for your approval." : "";
    lane.session.notice(
      `Version ${id} of the agent's resources: ${change.path}.${held} See: sworn versions diff ${id}`,
    );
  }

  private cutAt(path: string): void {
    const cause = `There are over ${MAX_FILES} files of skills, prompts and notes`;
    const effect = `from ${path} on they get no versions, and code among them waits for no approval`;
    if (!this.isCut) this.host.session().notice(`${cause}, so ${effect}. Move data out of their folders.`);
    this.isCut = true;
  }

  private async scan(): Promise<Map<string, Tracked>> {
    const workspace = this.host.use("workspace");
    const project = await diskOf(workspace);
    const found = new Map<string, Tracked>();
    const visited = new Set<string>();
    const visit = async (disk: Disk, given: string, kind: Change["kind"]): Promise<void> => {
      const info = await disk.stat(given);
      if (!info) return;
      if (visited.size >= MAX_FILES) return this.cutAt(given);
      const path = await disk.resolve(given);
      if (visited.has(path)) return;
      visited.add(path);
      if (info.type === "directory") {
        for (const { name } of await disk.list(path)) {
          if (!/^(\.git|node_modules|__pycache__|\.venv)$/.test(name)) await attempt(disk, join(given, name), kind);
        }
        return;
      }
      const stamp = Date.now() - info.modified > RACY_MS ? `${info.size}:${info.modified}` : undefined;
      const last = this.known.get(path);
      const content = stamp && last?.stamp === stamp ? last.content : await contentOf(disk, path);
      found.set(path, {
        kind,
        via: given,
        own: disk === ownDisk,
        stamp,
        content: content && { ...content, mode: disk.modeOf(path) },
      });
    };
    // What cannot be read cannot be loaded either.
    const attempt: typeof visit = (...place) => visit(...place).catch(() => undefined);

    await attempt(ownDisk, memoryFolder(this.host.paths, this.host.cwd), "memory");
    for (const folder of await projectFolders(workspace)) {
      for (const name of ["AGENTS.md", "CLAUDE.md"]) await attempt(project, join(folder, name), "instructions");
    }
    for (const kind of ["skills", "prompts", "agents"] as const) {
      for (const { path, files } of await documentFolders(this.host, kind)) {
        await attempt(files === ownFiles ? ownDisk : project, path, kind);
      }
    }
    return found;
  }

  async requireApproval(folder: string, lane: Lane): Promise<void> {
    const workspace = this.host.use("workspace");
    for (const id of this.history.waiting()) {
      const version = this.history.get(id);
      const disk = version.own ? ownDisk : workspace;
      const inSkill = await disk.resolve(folder).then(
        (real) => version.path.startsWith(`${real}/`) || version.via?.startsWith(`${folder}/`),
        () => false,
      );
      if (!inSkill || (await contentOf(disk, version.path))?.version !== version.after?.version) continue;
      const { diffOf } = await import("./actions.ts");
      const diff = diffOf(version);
      const hint = `sworn versions approve ${id}`;
      const { allow } = await lane.ask({
        type: "approval",
        text: `Use this skill with code that the agent wrote in ${version.path}?`,
        reason: await lane.session.mask(diff),
        hint,
      });
      if (!allow) throw new SwornError("denied", `This skill has code that waits for the user's approval: ${hint}`);
      this.history.approve(id);
    }
  }

  command(words: string[], lane: Lane): Promise<string> {
    return this.inTurn(async () => {
      const { act } = await import("./actions.ts");
      const { text, made } = await act(words, this.history, await diskOf(this.host.use("workspace")));
      if (made) {
        this.known.set(made.path, { kind: made.kind, own: made.own, content: made.after });
        record(lane, made);
        await lane.session.commit();
      }
      return text;
    });
  }
}

function record(
  lane: Lane,
  version: Pick<Version, "id" | "path" | "before" | "after">,
  call?: string,
  waits?: boolean,
) {
  const { id, path, before, after } = version;
  lane.append({
    kind: "versions.change",
    body: { id, path, before: before?.version, after: after?.version, call, waits: waits || undefined },
  });
}
