// A file's content as `git diff --binary` writes it: deflated, in lines of base 85.
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import type { Content } from "./changes.ts";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const PLACES = [4, 3, 2, 1, 0].map((power) => 85 ** power);
const BYTES_A_LINE = 52;

/** The hash that a repository names its objects by, told from text that starts with one of its ids. */
export const objectFormat = (id = "") => (/^\w{64}/.test(id) ? "sha256" : "sha1");

function objectId(format: string, side: Content | undefined): string {
  const { bytes = new Uint8Array() } = side ?? {};
  const id = createHash(format).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  return side ? id : "0".repeat(id.length);
}

function literal(bytes: Uint8Array = new Uint8Array()): string {
  const packed = deflateSync(bytes);
  const padded = Buffer.concat([packed, Buffer.alloc(3)]);
  const lines = [`literal ${bytes.length}`];
  for (let start = 0; start < packed.length; start += BYTES_A_LINE) {
    const count = Math.min(BYTES_A_LINE, packed.length - start);
    const line = [DIGITS[9 + count]]; // A is 1, and z is 52
    for (let at = start; at < start + count; at += 4)
      for (const place of PLACES) line.push(DIGITS[Math.floor(padded.readUInt32BE(at) / place) % 85]);
    lines.push(line.join(""));
  }
  return `${lines.join("\n")}\n\n`;
}

/** Git applies it only to the exact file that it names. The second half is for `git apply -R`. */
export const binaryPatch = (format: string) => (before: Content | undefined, after: Content | undefined) =>
  `index ${objectId(format, before)}..${objectId(format, after)}\n` +
  `GIT binary patch\n${literal(after?.bytes)}${literal(before?.bytes)}`;
