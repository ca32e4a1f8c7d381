// What a server returns, as text and images for the model.
import * as z from "zod/mini";
import { imageType, storeImage } from "../../plugin/images.ts";
import { type Image, messageOf, type Session, type ToolOutput } from "../../plugin/index.ts";
import { captureText } from "../../plugin/output.ts";

const MAX_IMAGES = 20;

/** Looser than the specification: servers leave `content` out, and give arrays as structured content. */
export const callResult = z.object({
  content: z.nullish(z.array(z.custom<Block>())),
  structuredContent: z.optional(z.unknown()),
  isError: z.nullish(z.boolean()),
});

/** A block of content, or a resource's contents. */
export interface Block {
  type?: string;
  text?: string;
  data?: string;
  blob?: string;
  uri?: string;
  name?: string;
  mimeType?: string;
  resource?: Block;
}

export async function outputOf(blocks: Block[], { blobs, find }: Session, structured?: unknown): Promise<ToolOutput> {
  const images: Image[] = [];
  const lines: string[] = [];
  for (const given of blocks) {
    const block = given?.resource ?? given ?? {};
    const encoded = block.data ?? block.blob;
    if (typeof block.text === "string") lines.push(block.text);
    else if (block.type === "resource_link") lines.push(`[Resource ${block.name}: ${block.uri}]`);
    else if (typeof encoded !== "string") lines.push(JSON.stringify(block));
    else {
      const bytes = Buffer.from(encoded, "base64");
      try {
        if (!imageType(bytes)) throw new Error("Only text and images can be shown.");
        if (images.length === MAX_IMAGES) throw new Error(`A result holds up to ${MAX_IMAGES} images.`);
        images.push(await storeImage(blobs, bytes));
      } catch (error) {
        lines.push(`[${bytes.length} bytes of ${block.mimeType ?? "data"} left out. ${messageOf(error)}]`);
      }
    }
  }
  // The specification has the text repeat the structured content, but some servers give only a sentence about it.
  const repeats = (text: string) => /^\s*[[{]/.test(text) || JSON.stringify(structured).includes(JSON.stringify(text));
  if (structured !== undefined && structured !== null && !lines.some(repeats)) lines.push(JSON.stringify(structured));
  const text = lines.join("\n") || (images.length ? "[See the image.]" : "[No output.]");
  const captured = await captureText(text, { blobs, secrets: find("credentials")?.secrets() });
  return { ...captured, images: images.length ? images : undefined };
}
