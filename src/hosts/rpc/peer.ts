// The sessions that one client holds open, and the calls that go back to it.
import { CancellationTokenSource, type MessageConnection } from "vscode-jsonrpc/node";
import { cancellable } from "../../plugin/background.ts";
import { type Session, SwornError, type Update } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { LocalLive } from "../live/local.ts";

export class Peer {
  private readonly open = new Map<string, { live: LocalLive; unwatch?(): void }>();
  private readonly unsent = new Map<string, Update[]>();
  private gone = false;

  constructor(
    readonly agent: Agent,
    private readonly connection: MessageConnection,
  ) {}

  async hold(agent: Agent, session: Session): Promise<void> {
    this.open.set(session.id, { live: new LocalLive(agent, session) });
    if (this.gone) await this.close(session.id);
  }

  live(id: string): LocalLive {
    return this.held(id).live;
  }

  watch(id: string, from: number | undefined): void {
    const held = this.held(id);
    this.unwatch(id);
    held.unwatch = held.live.watch((update) => {
      if (!this.unsent.size) setImmediate(() => this.flush());
      if (!this.unsent.get(id)?.push(update)) this.unsent.set(id, [update]);
    }, from ?? held.live.session.state.events.length);
  }

  unwatch(id: string): void {
    this.held(id).unwatch?.();
  }

  async close(id: string): Promise<void> {
    const { session } = this.live(id);
    this.open.delete(id);
    await session.close();
  }

  async request(method: string, params: object, signal: AbortSignal): Promise<unknown> {
    this.flush();
    const source = new CancellationTokenSource();
    const cancel = () => source.cancel();
    return cancellable(signal, cancel, () => this.connection.sendRequest(method, params, source.token));
  }

  async leave(): Promise<void> {
    this.gone = true;
    await Promise.all([...this.open.keys()].map((id) => this.close(id)));
  }

  private held(id: string) {
    const held = this.open.get(id);
    if (held) return held;
    throw new SwornError("not_found", `Session ${id} is not open here. Call start or open first.`);
  }

  flush(): void {
    for (const [session, updates] of this.unsent)
      void this.connection.sendNotification("updates", { session, updates });
    this.unsent.clear();
  }
}
