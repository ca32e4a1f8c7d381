import { type Frame, HEARTBEAT_MS } from "./protocol.ts";
import type { Room } from "./room.ts";

/** A browser that is this many frames behind is cut off. It comes back for what it lacks. */
const MOST_UNREAD = 5000;
/** A browser allows six connections to a server. If streams held them all, no tab could answer or stop a turn. */
const MOST_OPEN = 4;

/** Gives a function that streams a session's frames, one a line. Past `MOST_OPEN`, tabs take turns. */
export function createStreams() {
  /** Oldest first. */
  const open = new Set<AbortController>();
  return async (room: Room, from: number, left: AbortSignal): Promise<ReadableStream<Uint8Array>> => {
    const cut = new AbortController();
    const over = AbortSignal.any([left, cut.signal]);
    let frames!: ReadableStreamDefaultController<Uint8Array>;
    const stream = new ReadableStream<Uint8Array>({
      start(controller) {
        frames = controller;
      },
      cancel: () => cut.abort("cancelled"),
    });
    function send(frame: Frame): void {
      if (over.aborted) return;
      frames.enqueue(Buffer.from(`${JSON.stringify(frame)}\n`));
      if ((frames.desiredSize ?? 0) <= -MOST_UNREAD) cut.abort();
    }
    const unwatch = await room.watch(from, send);
    const heartbeat = setInterval(() => send({}), HEARTBEAT_MS).unref();
    function stop(): void {
      open.delete(cut);
      clearInterval(heartbeat);
      unwatch();
      if (cut.signal.reason !== "cancelled") frames.close();
    }
    open.add(cut);
    if (over.aborted) stop();
    else over.addEventListener("abort", stop);
    if (open.size > MOST_OPEN) [...open][0]?.abort();
    return stream;
  };
}
