// One session as the terminal holds it: run here and shared through a socket, or run by another process.
import { codeOf, type Session, type Update } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { LocalLive } from "../live/local.ts";
import type { RemoteLive } from "../live/socket.ts";
import type { Info } from "../view/live.ts";
import { View } from "../view/view.ts";

export interface Source {
  live: LocalLive | RemoteLive;
  id: string;
  cwd: string;
  preferences: Info["preferences"];
}

/** The session once it opens. If another process holds it, joins it there, unless flags were given that it would not obey. */
export async function sourceOf(
  agent: Agent,
  opening: Promise<Session>,
  id: string | undefined,
  mayJoin: boolean,
): Promise<Source> {
  try {
    const session = await opening;
    const live = new LocalLive(agent, session, { keepsModel: true });
    return { live, id: session.id, cwd: session.cwd, preferences: session.settings };
  } catch (refusal) {
    if (!mayJoin || codeOf(refusal) !== "locked") throw refusal;
    const live = await (await import("../live/socket.ts")).connectLive(agent.paths, (await agent.read(id)).id);
    if (!live) throw refusal;
    return { live, ...(await live.info()) };
  }
}

export class Attached {
  readonly view = new View();
  readonly live: Source["live"];
  /** Undefined if another process runs the session. */
  readonly local?: LocalLive;
  info?: Info;
  private refreshes = 0;
  private readonly stopWatching: () => void;

  /** `onChange` is given only the updates that are news. */
  constructor(
    readonly source: Source,
    private readonly onChange: (update?: Update) => void,
  ) {
    this.live = source.live;
    this.local = source.live instanceof LocalLive ? source.live : undefined;
    const since = Date.now();
    this.stopWatching = this.live.watch((update) => {
      this.view.apply(update);
      const event = update.type === "event" ? update.event : undefined;
      if (event && event.time < since) return onChange();
      // A session that is not on disk yet is in no list, so nobody could ask for it.
      if (event) void this.local?.share();
      if (event && ["end", "route", "mounted"].includes(event.kind)) void this.refresh();
      onChange(update);
    });
    if (this.local?.session.head) setImmediate(() => this.local?.share());
  }

  get preferences(): Info["preferences"] {
    return (this.info ?? this.source).preferences;
  }

  /** A turn that a crash left open is in the record, but nothing works on it. */
  get busy(): boolean {
    return this.local?.session.main.busy ?? this.view.main.turn !== undefined;
  }

  /** Whether there is anything to come back to. */
  get saved(): boolean {
    return this.view.state.events.length > 0;
  }

  async refresh(): Promise<void> {
    const turn = ++this.refreshes;
    const info = await this.live.info().catch(() => this.info); // the loss of the other process is told elsewhere
    if (turn === this.refreshes || !this.info) this.info = info;
    this.onChange();
  }

  close(): Promise<void> {
    return this.live.close().finally(this.stopWatching);
  }
}
