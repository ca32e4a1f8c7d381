// One session in the browser: the view, kept up to date across lost connections, and what can be asked of it.
import { messageOf } from "../../../core/errors.ts";
import type { BlobRef, Event } from "../../../core/events.ts";
import { type Info, View, workingLanes } from "../../view/index.ts";
import { type Frame, HEARTBEAT_MS, type Source } from "../protocol.ts";
import { ask, Refusal, request } from "./api.ts";

const RETRY_MS = 1000;

export class Connection {
  readonly view = new View();
  /** Undefined until the first frame. */
  source?: Source;
  info?: Info;
  /** It is trying to get back. */
  lost = false;
  /** It has given up. */
  refusal?: string;
  private readonly closed = new AbortController();
  private attempt = new AbortController();

  constructor(
    readonly id: string,
    private readonly on: { change(): void; attention(text: string): void },
  ) {}

  get busy(): boolean {
    const { turn, open } = this.view.main;
    return this.source !== "stored" && (turn !== undefined || open.size > 0);
  }

  /** The oldest question that waits. One in a stored session has nobody waiting for its answer. */
  get question(): Event<"question"> | undefined {
    return this.source === "stored" ? undefined : this.view.questions[0];
  }

  call = <T>(method: string, body: object = {}): Promise<T> => ask<T>(`sessions/${this.id}/${method}`, body);

  readBlob = async ({ blob, size, sha256 }: BlobRef): Promise<Uint8Array<ArrayBuffer>> =>
    new Uint8Array(await (await request(`sessions/${this.id}/blob`, { blob, size, sha256 })).arrayBuffer());

  async refreshInfo(): Promise<void> {
    this.info = (await this.call<Info | null>("info").catch(() => this.info)) ?? undefined;
    this.on.change();
  }

  /** Returns the function that ends it. */
  open(): () => void {
    const { signal } = this.closed;
    document.addEventListener("visibilitychange", () => this.yieldIfIdle(), { signal });
    this.keepListening();
    return () => this.closed.abort();
  }

  /** A browser allows six connections to a server, so a hidden tab with nothing to wait for gives up its own. */
  private yieldIfIdle(): void {
    const { state } = this.view;
    if (document.hidden && !this.busy && !workingLanes(state).length && state.events.length) this.attempt.abort("idle");
  }

  private async keepListening(): Promise<void> {
    const { signal } = this.closed;
    while (!signal.aborted && !this.refusal) {
      this.attempt = new AbortController();
      // The server ends a stream in good order to give another tab its turn.
      const broke = await this.listen(AbortSignal.any([signal, this.attempt.signal])).catch((error) => {
        if (error instanceof Refusal && error.status < 500) this.refusal = messageOf(error);
        return true;
      });
      const idle = this.attempt.signal.reason === "idle";
      this.lost = broke === true && !idle;
      this.on.change();
      await new Promise((resolve) =>
        idle && document.hidden
          ? document.addEventListener("visibilitychange", resolve, { once: true, signal })
          : setTimeout(resolve, RETRY_MS),
      );
    }
  }

  private async listen(signal: AbortSignal): Promise<void> {
    const { attempt } = this;
    const from = this.view.state.events.length;
    const { body } = await request(`sessions/${this.id}/stream?from=${from}`, undefined, signal);
    const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; ) {
      // A connection that died in silence, as when a laptop sleeps, never ends by itself.
      const watchdog = setTimeout(() => attempt.abort(), 3 * HEARTBEAT_MS);
      const { value } = await reader.read().finally(() => clearTimeout(watchdog));
      if (value === undefined) return;
      const lines = value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() as string;
      for (const line of lines) this.take(JSON.parse(line));
    }
  }

  private take({ source, updates = [] }: Frame): void {
    const [wasBusy, asked] = [this.source && this.busy, this.question];
    if (source) this.view.forgetInFlight();
    this.source = source ?? this.source;
    this.lost = false;
    for (const update of updates) this.view.apply(update);
    const finished = wasBusy && !this.busy;
    if (this.question && this.question !== asked) this.on.attention("Needs your answer");
    else if (finished) this.on.attention("Finished");
    if (source || finished) this.refreshInfo();
    this.on.change();
    this.yieldIfIdle();
  }
}
