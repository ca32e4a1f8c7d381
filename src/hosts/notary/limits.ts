import { Refusal } from "../../plugin/notary-api.ts";
import type { NotarySettings } from "./settings.ts";

const MINUTE_MS = 60_000;

/** Each client's rate, as a bucket that holds a minute's worth, and its requests in flight. */
export class Limits {
  private readonly clients = new Map<string, { left: number; at: number; running: number }>();

  constructor(private readonly settings: Pick<NotarySettings, "requestsPerMinute" | "concurrentCalls">) {}

  async within<T>(client: string, job: () => Promise<T>): Promise<T> {
    const { requestsPerMinute: rate, concurrentCalls } = this.settings;
    const now = performance.now();
    const use = this.clients.get(client) ?? { left: rate, at: now, running: 0 };
    this.clients.set(client, use);
    use.left = Math.min(rate, use.left + ((now - use.at) * rate) / MINUTE_MS);
    use.at = now;
    if (use.left < 1) {
      const wait = Math.ceil(((1 - use.left) * MINUTE_MS) / rate);
      throw new Refusal("rate_limited", `This client is over its ${rate} requests a minute.`, wait);
    }
    if (use.running >= concurrentCalls) {
      throw new Refusal("rate_limited", `This client has ${concurrentCalls} calls open already.`);
    }
    use.left--;
    use.running++;
    return job().finally(() => use.running--);
  }
}
