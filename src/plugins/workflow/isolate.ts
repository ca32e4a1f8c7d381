import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { assetPath } from "../../plugin/assets.ts";
import { cancellable } from "../../plugin/background.ts";
import { messageOf } from "../../plugin/index.ts";
import { type Delivery, MEMORY_MB, type Opening, type Step } from "./protocol.ts";

/** The host's side of the worker. A limit or a crash is a step that ends the script. */
export class Isolate {
  private readonly worker = new Worker(assetPath("workflow.cjs"), { env: {}, execArgv: [] }).on("error", () => {});
  private readonly ready = once(this.worker, "message");
  private usedMs = 0;

  constructor(
    private readonly seconds: number,
    private readonly signal: AbortSignal,
  ) {}

  async step(message: Opening | Delivery): Promise<Step> {
    await this.ready;
    const stop = new AbortController();
    const abort = () => stop.abort();
    const timer = setTimeout(abort, this.seconds * 1000 - this.usedMs);
    const before = this.worker.performance.eventLoopUtilization();
    try {
      this.signal.throwIfAborted();
      this.worker.postMessage(message);
      return (await cancellable(this.signal, abort, () => once(this.worker, "message", { signal: stop.signal })))[0];
    } catch (error) {
      const late = `it computed for over ${this.seconds} seconds (the setting workflowSeconds)`;
      const cause = messageOf(error) || `it used over ${MEMORY_MB} MB`;
      const text = this.signal.aborted ? "it was cancelled" : stop.signal.aborted ? late : cause;
      return { calls: [], log: "", end: { ok: false, text } };
    } finally {
      this.usedMs += this.worker.performance.eventLoopUtilization(before).active;
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    await this.worker.terminate();
  }
}
