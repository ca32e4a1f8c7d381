// A file of JSON lines that only grows, and that a crash may have cut in the middle of its last line.
import { existsSync, ftruncateSync, openSync, readFileSync } from "node:fs";
import { writeAll } from "../../plugin/disk.ts";
import { SwornError } from "../../plugin/index.ts";

export function openJournal<Line>(path: string) {
  const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
  const lines = new TextDecoder()
    .decode(whole)
    .split("\n")
    .flatMap((line, index): Line[] => {
      try {
        return line.trim() ? [JSON.parse(line)] : [];
      } catch {
        throw new SwornError("storage", `Line ${index + 1} of ${path} is not JSON. Mend it, and run this again.`);
      }
    });
  const file = openSync(path, "a", 0o600);
  ftruncateSync(file, whole.length);
  return { file, lines, add: (line: Line) => writeAll(file, Buffer.from(`${JSON.stringify(line)}\n`)) };
}
