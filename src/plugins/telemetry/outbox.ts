// Ended spans wait here, however many they are. The library's processor drops those past its queue and tells nobody.
import type { ReadableSpan, SpanExporter, SpanProcessor } from "@opentelemetry/sdk-trace-base";
import { serial } from "../../plugin/serial.ts";

const GATHER_MS = 1000;
/** A collector refuses a request that is too large, and with it all of its spans. */
const BATCH_SPANS = 512;
const BATCH_CHARACTERS = 2 ** 20;

export class Outbox implements SpanProcessor {
  private readonly waiting: ReadableSpan[] = [];
  private readonly inTurn = serial();
  private timer?: NodeJS.Timeout;
  private closing = false;

  constructor(
    private readonly exporter: SpanExporter,
    private readonly onLoss: (error: unknown) => void,
  ) {}

  onStart(): void {}

  onEnd(span: ReadableSpan): void {
    this.waiting.push(span);
    this.timer ??= setTimeout(() => this.forceFlush(), GATHER_MS).unref();
  }

  forceFlush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return this.inTurn(async () => {
      while (this.waiting.length) {
        const { error } = await new Promise<{ error?: Error }>((done) => this.exporter.export(this.nextBatch(), done));
        if (error) this.onLoss(error);
        // A close waits for a collector only while that takes what it is sent.
        if (error && this.closing) this.waiting.length = 0;
      }
    }).catch(this.onLoss);
  }

  shutdown(): Promise<void> {
    this.closing = true;
    return this.forceFlush().then(() => this.exporter.shutdown());
  }

  private nextBatch(): ReadableSpan[] {
    let [count, size] = [0, 0];
    while (count < Math.min(this.waiting.length, BATCH_SPANS) && size < BATCH_CHARACTERS)
      size += JSON.stringify(this.waiting[count++]?.attributes).length;
    return this.waiting.splice(0, count);
  }
}
