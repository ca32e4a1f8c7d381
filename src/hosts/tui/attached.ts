// One open session as the terminal holds it: its view, and the socket through which a browser shares it.
import { messageOf, type Session, type Update } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { LocalLive } from "../live/local.ts";
import type { Info } from "../view/live.ts";
import { View } from "../view/view.ts";

export class Attached {
  readonly view = new View();
  readonly live: LocalLive;
  info?: Info;
  private serving?: Promise<unknown>;
  private stopServing?: () => void;
  private readonly stopWatching: () => void;

  /** `onChange` is told only of what is new, and not of the history. */
  constructor(
    agent: Agent,
    readonly session: Session,
    private readonly onChange: (update?: Update) => void,
  ) {
    this.live = new LocalLive(agent, session);
    let replayed = false;
    this.stopWatching = this.live.watch((update) => {
      this.view.apply(update);
      if (!replayed) return;
      if (update.type === "event") this.share();
      if (update.type === "event" && ["end", "route", "mounted"].includes(update.event.kind)) void this.refresh();
      onChange(update);
    });
    replayed = true;
    if (session.head) setImmediate(() => this.share());
  }

  async refresh(): Promise<void> {
    this.info = await this.live.info();
    this.onChange();
  }

  async close(): Promise<void> {
    await this.serving;
    this.serving = Promise.resolve();
    this.stopServing?.();
    await this.session.close().finally(this.stopWatching);
  }

  /** A session that is not on disk yet is in no list, so nobody could ask for it. */
  private share(): void {
    const { live, session } = this;
    this.serving ??= import("../live/socket.ts")
      .then(async ({ serveLive }) => {
        this.stopServing = await serveLive(live, live.agent.paths, session.id);
      })
      .catch((error) => session.notice(`A browser cannot share this session: ${messageOf(error)}`));
  }
}
