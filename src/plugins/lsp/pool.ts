// A session's language servers: one for each language and root, started at first need.
import { extname } from "node:path";
import { unlabelled } from "../../plugin/documents.ts";
import { type Host, type Lane, messageOf, SwornError, type Workspace } from "../../plugin/index.ts";
import { deniedReads } from "../../plugin/walls.ts";
import type { Client } from "./client.ts";
import { launchOf, type Server, serversFrom } from "./servers.ts";

const EDIT_WAIT_MS = 3000;
const MAX_STARTS = 3;
const MAX_RUNNING = 6;

/** Undefined if the time runs out first. The work goes on. */
export function atMost<T>(ms: number, signal: AbortSignal, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    const timer = setTimeout(giveUp, signal.aborted ? 0 : ms).unref();
    signal.addEventListener("abort", giveUp);
    void work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    });
  });
}

interface Slot {
  server: Server;
  workspace: Workspace;
  starts: number;
  client?: Promise<Client | undefined>;
  running?: Client;
  told?: boolean;
}

export class Pool {
  private readonly servers: Server[];
  /** The most recently used is last. */
  private slots: Slot[] = [];

  constructor(private readonly host: Host) {
    this.servers = serversFrom(host.settings);
  }

  /** Throws, with what to do, if there is none. */
  async clientFor(path: string, lane: Lane): Promise<Client> {
    const slot = this.slotFor(path, lane);
    const client = slot && (await this.start(slot));
    if (client) return client;
    const remedy = slot ? `The user can run: ${slot.server.install}` : "The setting languageServers adds one.";
    throw new SwornError("unavailable", `No language server is installed for ${path}. Use grep. ${remedy}`);
  }

  /** The errors in a file that was just written. No failure here may fail the edit. */
  async afterEdit(path: string, lane: Lane): Promise<string | undefined> {
    const slot = this.slotFor(path, lane);
    if (!slot) return undefined;
    const check = async () => {
      const client = await this.start(slot);
      // A file that is hidden from the server is no failure of the server's.
      const visible = client && (await slot.workspace.stat(path).catch(() => undefined));
      return visible ? (await import("./format.ts")).errorsAfterEdit(await client.diagnostics(path)) : "";
    };
    try {
      const late = "[The language server has not checked it yet. Ask lsp for its diagnostics]";
      return (await atMost(EDIT_WAIT_MS, lane.signal, check())) ?? late;
    } catch (error) {
      if (!slot.told)
        lane.session.notice(`Edits are not checked by the ${slot.server.name} server: ${messageOf(error)}`);
      slot.told = true;
      return undefined;
    }
  }

  filesMayHaveChanged(): void {
    for (const { running } of this.slots) running?.filesMayHaveChanged();
  }

  async close(): Promise<void> {
    await Promise.all(this.slots.splice(0).map(stop));
  }

  private slotFor(path: string, lane: Lane): Slot | undefined {
    const extension = extname(path).toLowerCase();
    const server = this.servers.find(({ languages }) => Object.hasOwn(languages, extension));
    if (!server) return undefined;
    // What a server says reaches the model with no call to carry labels or to be judged by rules.
    const walls = { readOnly: !lane.workspace.traits?.commands, hide: deniedReads(this.host.settings) };
    const workspace = unlabelled(this.host, lane.workspace).within(walls);
    const found = this.slots.find((slot) => slot.server === server && slot.workspace === workspace);
    const slot = found ?? { server, workspace, starts: 0 };
    this.slots = [...this.slots.filter((other) => other !== slot), slot];
    for (const oldest of this.slots.splice(0, this.slots.length - MAX_RUNNING)) void stop(oldest);
    return slot;
  }

  private start(slot: Slot): Promise<Client | undefined> {
    if (slot.client && !(slot.running?.ended && slot.starts < MAX_STARTS)) return slot.client;
    const { server, workspace } = slot;
    slot.starts++;
    slot.running = undefined;
    slot.client = launchOf(server, workspace, this.host).then(async (launch) => {
      if (!launch) return undefined;
      const { Client } = await import("./client.ts");
      slot.running = new Client(server, workspace, launch, await workspace.spawn(launch.argv, { env: launch.env }));
      return slot.running;
    });
    return slot.client;
  }
}

const stop = async ({ client }: Slot) => (await client?.catch(() => undefined))?.close();
