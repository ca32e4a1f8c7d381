// One bad image would make a provider refuse every later request, so each is checked as it enters.
import { type Blobs, type Image, SwornError } from "../core/index.ts";

export const MAX_IMAGE_FILE = 50 * 2 ** 20;
const MAX_SIDE = 2000;
/** 5 MB once it is in base64. */
const MAX_BYTES = 3_700_000;
/** The clockwise turn, after any mirroring, for each EXIF orientation. */
const DEGREES: Record<number, number> = { 3: 180, 4: 180, 5: 270, 6: 90, 7: 90, 8: 270 };

/** The media type, by the whole signature: a text file may start with `GIF`. */
export function imageType(bytes: Uint8Array): string | undefined {
  const head = Buffer.from(bytes.subarray(0, 16)).toString("latin1");
  if (head.startsWith("\x89PNG\r\n\x1a\n")) return "image/png";
  if (head.startsWith("\xff\xd8\xff")) return "image/jpeg";
  if (/^RIFF.{4}WEBPVP8/s.test(head)) return "image/webp";
  return /^GIF8[79]a/.test(head) && bytes.subarray(0, 1024).includes(0) ? "image/gif" : undefined;
}

/** Decodes an image to check it, shrinks it if a provider might refuse its size, and stores it. Throws `invalid`. */
export async function storeImage(blobs: Pick<Blobs, "put">, bytes: Uint8Array): Promise<Image> {
  const mediaType = imageType(bytes);
  if (!mediaType) throw new SwornError("invalid", "This is not a PNG, JPEG, GIF or WebP image. Convert it to one.");
  if (bytes.length > MAX_IMAGE_FILE) throw new SwornError("limit", "The image is over 50 MB. Save a smaller copy.");
  const fitted = await fitToLimits(bytes, mediaType);
  return { ...(await blobs.put(fitted.bytes)), mediaType: fitted.mediaType };
}

async function fitToLimits(bytes: Uint8Array, mediaType: string): Promise<{ bytes: Uint8Array; mediaType: string }> {
  const { PhotonImage, resize, rotate, fliph, SamplingFilter } = await import("@silvia-odwyer/photon-node");
  let image: ReturnType<typeof resize>;
  try {
    image = PhotonImage.new_from_byteslice(bytes);
  } catch (cause) {
    throw new SwornError("invalid", "The image is damaged, or too large to decode. Save it again.", { cause });
  }
  try {
    const [width, height] = [image.get_width(), image.get_height()];
    let scale = Math.min(1, MAX_SIDE / Math.max(width, height));
    // Some providers refuse an animated GIF, so a GIF always becomes its first frame.
    if (scale === 1 && bytes.length <= MAX_BYTES && mediaType !== "image/gif") return { bytes, mediaType };
    for (; ; scale *= 0.7) {
      const side = (length: number) => Math.max(1, Math.round(length * scale));
      const small = resize(image, side(width), side(height), SamplingFilter.Triangle);
      const photo = mediaType === "image/jpeg";
      // Encoding drops the camera's note of which way is up, so the pixels are turned instead.
      const orientation = photo ? exifOrientation(bytes) : 1;
      if ([2, 4, 5, 7].includes(orientation)) fliph(small);
      const degrees = DEGREES[orientation];
      const upright = degrees ? rotate(small, degrees) : small;
      const made = photo ? upright.get_bytes_jpeg(85) : upright.get_bytes();
      for (const used of new Set([small, upright])) used.free();
      if (made.length <= MAX_BYTES) return { bytes: made, mediaType: photo ? mediaType : "image/png" };
    }
  } finally {
    image.free();
  }
}

/** Tag 0x0112 of the first EXIF directory, which is one short in either byte order. */
function exifOrientation(jpeg: Uint8Array): number {
  const head = Buffer.from(jpeg.subarray(0, 1 << 16));
  const start = head.indexOf("Exif\0\0");
  const little = head[start + 6] === 0x49;
  const tag = Buffer.from(little ? "1201030001000000" : "0112000300000001", "hex");
  const at = start < 0 ? -1 : head.indexOf(tag, start);
  return (at < 0 ? undefined : head[at + (little ? 8 : 9)]) ?? 1;
}
