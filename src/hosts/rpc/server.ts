// `sworn rpc`: the sessions that one client holds open, and the calls that go back to it.
import { CancellationTokenSource, ErrorCodes, type MessageConnection, ResponseError } from "vscode-jsonrpc/node";
import { codeOf, messageOf, type Session, SwornError, type Update } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { LocalLive } from "../live/local.ts";
import { connectionOn } from "./connection.ts";
import { InvalidParams, METHODS, type Peer } from "./methods.ts";
import type { Stdio } from "./stdio.ts";

const APPLICATION_ERROR = 1;

class Client implements Peer {
  private readonly open = new Map<string, { live: LocalLive; unwatch?(): void }>();
  private readonly unsent = new Map<string, Update[]>();
  private gone = false;

  constructor(
    readonly agent: Agent,
    private readonly connection: MessageConnection,
  ) {}

  async handle(name: string, params: unknown): Promise<unknown> {
    const method = Object.hasOwn(METHODS, name) && METHODS[name];
    if (!method) return new ResponseError(ErrorCodes.MethodNotFound, `There is no method ${name}.`);
    try {
      return (await method(params ?? {}, this)) ?? null;
    } catch (error) {
      if (error instanceof InvalidParams) return new ResponseError(ErrorCodes.InvalidParams, error.message);
      return new ResponseError(APPLICATION_ERROR, messageOf(error), { code: codeOf(error) });
    } finally {
      this.flush(); // so that a turn's updates all come before its result
    }
  }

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
    signal.addEventListener("abort", cancel);
    try {
      return await this.connection.sendRequest(method, params, source.token);
    } finally {
      signal.removeEventListener("abort", cancel);
    }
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

  private flush(): void {
    for (const [session, updates] of this.unsent)
      void this.connection.sendNotification("updates", { session, updates });
    this.unsent.clear();
  }
}

/** Resolves once the input has ended and every session is closed. */
export async function serveRpc(agent: Agent, stdio: Stdio): Promise<void> {
  const { connection, read, answered } = connectionOn(stdio);
  const client = new Client(agent, connection);
  connection.onRequest((method, params) => client.handle(method, params));
  connection.onNotification((method, params) => void client.handle(method, params));
  await read();
  await client.leave();
  await answered();
}
