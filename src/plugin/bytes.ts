import { SwornError } from "../core/index.ts";
import { primitives } from "./primitives.ts";

/** Gathers a stream, and throws `limit` rather than hold more than `most` bytes of it. */
export async function gather(stream: AsyncIterable<Uint8Array>, most: number, name: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > most) throw new SwornError("limit", `${name} is over the limit of ${most / 2 ** 20} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Names content in an as-of stamp. */
export const contentVersion = (bytes: Uint8Array): string =>
  `sha256:${Buffer.from(primitives.sha256(bytes)).toString("hex")}`;
