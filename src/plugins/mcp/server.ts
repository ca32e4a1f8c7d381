// One configured server. It connects when it is first needed, and again after it has gone.
import { once } from "node:events";
import { type RequestOptions, SdkHttpError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { cancellable } from "../../plugin/background.ts";
import { causesOf } from "../../plugin/http.ts";
import { type Host, type Lane, oneLine, SwornError } from "../../plugin/index.ts";
import { atMost, within } from "../../plugin/outside.ts";
import { configOf, rootsOf, type ServerConfig } from "./config.ts";
import { Connection, refusesHandshake, refusesPost } from "./connection.ts";
import { elicit } from "./elicit.ts";
import { httpTransport } from "./http.ts";
import { groupName } from "./names.ts";
import { Account } from "./oauth.ts";
import { StdioTransport } from "./stdio.ts";

/** The library's own deadline cannot pause while the user is being asked, so it is set out of the way. */
const NEVER_MS = 2 ** 31 - 1;
const GOODBYE_MS = 1000;

export interface Caller {
  lane?: Lane;
  progress?(text: string): void;
}

export class Server {
  readonly group: string;
  private settings?: { config: ServerConfig; account: Account };
  private connecting?: Promise<Connection>;
  private current?: Connection;
  private readonly callers = new Set<Caller>();
  private asking = 0;
  private closed = false;

  constructor(
    readonly name: string,
    private readonly host: Host,
  ) {
    this.group = groupName(name);
  }

  private get own() {
    const config = this.settings?.config ?? configOf(this.name, this.host);
    this.settings ??= { config, account: new Account(config, this.host.paths) };
    return this.settings;
  }

  /** Runs a job on the connection, under a deadline that progress renews. Any failure names the server. */
  async use<T>(caller: Caller, job: (connection: Connection, options: RequestOptions) => Promise<T>): Promise<T> {
    const signal = caller.lane?.busy ? caller.lane.signal : undefined;
    const stop = new AbortController();
    const cancel = () => stop.abort(new Error("the call was cancelled"));
    const stopped = once(stop.signal, "abort").then(() => Promise.reject(stop.signal.reason));
    let timer: NodeJS.Timeout | undefined;
    const attempt = async () => {
      const connection = await this.connect();
      const { callTimeout } = this.own.config;
      stop.signal.throwIfAborted();
      const expire = () =>
        this.asking ? timer?.refresh() : stop.abort(new Error(`it was silent for ${callTimeout} seconds`));
      timer ??= setTimeout(expire, callTimeout * 1000);
      const onprogress: RequestOptions["onprogress"] = ({ message, progress, total }) => {
        timer?.refresh();
        caller.progress?.(`${oneLine(message ?? [progress, total ?? []].flat().join(" of "))}\n`);
      };
      return job(connection, { signal: stop.signal, timeout: NEVER_MS, onprogress });
    };
    const again = async (error: unknown) => {
      // The server has forgotten the session, so it has not acted on the request.
      if (!(error instanceof SdkHttpError && error.status === 404 && this.current?.transport.sessionId)) throw error;
      await this.disconnect();
      return attempt();
    };
    this.callers.add(caller);
    try {
      return await cancellable(signal, cancel, () => Promise.race([stopped, attempt().catch(again)]));
    } catch (cause) {
      // The next connection picks up a sign-in that was made meanwhile.
      if (this.settings?.account.refused) await this.disconnect();
      throw await this.failure(cause);
    } finally {
      clearTimeout(timer);
      this.callers.delete(caller);
    }
  }

  private async failure(cause: unknown): Promise<SwornError> {
    const { transport } = this.current ?? {};
    const { account, config } = this.settings ?? {};
    const gone = /closed/i.test(causesOf(cause)) && transport?.ended;
    const signIn = account?.refused && config?.oauth.grant !== "client_credentials";
    // The library's message leaves the status out, and its code says "not implemented" for any.
    const answer = cause instanceof SdkHttpError && `it answered with status ${cause.status}. ${cause.message}`;
    const why = signIn ? `it needs a sign-in. Run: sworn mcp login ${this.name}` : gone || answer || causesOf(cause);
    const text = (await this.host.find("masker")?.mask(why)) ?? why;
    return new SwornError("unavailable", `MCP server ${this.name} failed: ${oneLine(text, 2000)}`, { cause });
  }

  private connect(): Promise<Connection> {
    this.connecting ??= this.negotiate().catch((error) => {
      this.connecting = undefined;
      throw error;
    });
    return this.connecting;
  }

  private async negotiate(): Promise<Connection> {
    const { config } = this.own;
    try {
      return await this.open(config, false).catch((error) =>
        refusesHandshake(error) ? this.open(config, true) : Promise.reject(error),
      );
    } catch (error) {
      if (config.type || !refusesPost(error)) throw error;
      // If it is no older server either, the first failure says more.
      return this.open({ ...config, type: "sse" }, false).catch(() => Promise.reject(error));
    }
  }

  private async open(config: ServerConfig, modern: boolean): Promise<Connection> {
    if (this.closed) throw new Error("the session has closed");
    const transport = config.url ? httpTransport(config, this.own.account) : new StdioTransport(config, this.host);
    const timeout = config.startTimeout * 1000;
    const connection = new Connection(transport, this.group, timeout, modern, rootsOf(config, this.host));
    const { client } = connection;
    this.current = connection;
    client.setRequestHandler("elicitation/create", async ({ params }) => {
      const lane = [...this.callers].findLast((caller) => caller.lane)?.lane;
      if (!lane) return { action: "decline" };
      this.asking++;
      return elicit(this.name, params, lane).finally(() => this.asking--);
    });
    const late = `it did not answer within ${config.startTimeout} seconds. If it is slow to start, raise its startTimeout`;
    try {
      await within(config.startTimeout, late, client.connect(transport, { timeout: NEVER_MS }));
    } catch (error) {
      await transport.close();
      throw error;
    }
    client.onclose = () => {
      if (this.current === connection) this.connecting = undefined;
    };
    return connection;
  }

  /** `show` is given the address that the user must open. */
  async signIn(show: (url: URL) => void): Promise<void> {
    // A refusal says where to sign in, and for what.
    await this.use({}, (connection) => connection.list(true)).catch(() => {});
    try {
      if (!this.own.config.url) throw new Error("it runs on this machine, and has no sign-in");
      await this.own.account.signIn(show);
      await this.disconnect();
    } catch (cause) {
      throw new SwornError("unavailable", `Cannot sign in to MCP server ${this.name}: ${causesOf(cause)}`, { cause });
    }
  }

  signOut(): string {
    this.own.account.signOut();
    return `Signed out of ${this.name}.`;
  }

  private async disconnect(): Promise<void> {
    const { transport } = this.current ?? {};
    this.connecting = this.current = undefined;
    if (transport instanceof StreamableHTTPClientTransport)
      await atMost(GOODBYE_MS, transport.terminateSession()).catch(() => {});
    await transport?.close();
  }

  close(): Promise<void> {
    this.closed = true;
    return this.disconnect();
  }
}
