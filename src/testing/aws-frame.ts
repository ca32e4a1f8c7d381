import { EventStreamCodec } from "@smithy/eventstream-codec";

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

/** One message of an AWS event stream. */
export function awsFrame(name: string, payload: object, kind: "event" | "exception" = "event"): Uint8Array {
  return codec.encode({
    headers: { ":message-type": { type: "string", value: kind }, [`:${kind}-type`]: { type: "string", value: name } },
    body: Buffer.from(JSON.stringify(payload)),
  });
}
