import { committedLength, type Entry } from "../plugin/index.ts";
import { isCheckpointLine } from "../proof/lines.ts";

/**
 * The committed events whose stored line matches every pattern, unchecked. No other line is parsed.
 * The patterns see bytes, so they can only look for ASCII.
 */
export function skimEvents(bytes: Uint8Array, [first = /(?:)/, ...others]: RegExp[]): Entry[] {
  const record = Buffer.from(bytes.buffer, bytes.byteOffset, committedLength(bytes));
  const raw = record.toString("latin1");
  const next = new RegExp(first, `${first.flags}g`);
  const events: Entry[] = [];
  for (let found = next.exec(raw); found && found.index < raw.length; found = next.exec(raw)) {
    const start = raw.lastIndexOf("\n", found.index - 1) + 1;
    next.lastIndex = raw.indexOf("\n", found.index) + 1;
    const line = raw.slice(start, next.lastIndex);
    if (isCheckpointLine(line) || !others.every((pattern) => pattern.test(line))) continue;
    const { header, body } = JSON.parse(record.toString("utf8", start, next.lastIndex));
    events.push({ ...header, body });
  }
  return events;
}
