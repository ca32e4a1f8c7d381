import { type Frame, HEARTBEAT_MS } from "./protocol.ts";
import type { Room } from "./room.ts";

/** A browser that is this many frames behind is cut off. It comes back for what it lacks. */
const MOST_UNREAD = 5000;

/** A session's frames, one a line, for as long as the browser listens. */
export async function streamOf(room: Room, from: number, left: AbortSignal): Promise<ReadableStream<Uint8Array>> {
  let controller: ReadableStreamDefaultController<Uint8Array>;
  const ended = new AbortController();
  const over = AbortSignal.any([left, ended.signal]);
  const stream = new ReadableStream<Uint8Array>({
    start(given) {
      controller = given;
    },
    cancel: () => ended.abort(),
  });
  function send(frame: Frame): void {
    if (over.aborted) return;
    controller.enqueue(Buffer.from(`${JSON.stringify(frame)}\n`));
    if ((controller.desiredSize ?? 0) > -MOST_UNREAD) return;
    ended.abort();
    controller.close();
  }
  const unwatch = await room.watch(from, send);
  const heartbeat = setInterval(() => send({}), HEARTBEAT_MS).unref();
  const stop = () => {
    clearInterval(heartbeat);
    unwatch();
  };
  if (over.aborted) stop();
  else over.addEventListener("abort", stop);
  return stream;
}
