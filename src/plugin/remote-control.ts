// The one program that Sworn keeps on another machine: a bash loop that serves files and ends processes. Requests are
// sent without waiting for earlier answers, so many files cost one round trip.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { type FileInfo, type Process, SwornError } from "../core/index.ts";

const CHUNK = 1 << 20;
const MAX_BATCH = 100;
const SILENCE_SECONDS = 120;

/** Every process is started with this variable, which its children inherit. That is how they are found again. */
export const OWNER = "SWORN_OWNER";

/**
 * A request is `verb NUL path NUL number NUL`, and a write's bytes or a stat's paths follow. An answer is a line:
 * base64, a space and a status. A path that is already real gets an empty one, which saves a fork.
 * A file with other names or another owner is rewritten in place, over its own blocks, with a copy to go back to.
 * Processes are killed oldest first, since a parent that outlived its child would go on to its next command.
 * When its input ends or falls silent, it ends the processes whose owner starts with `$1`.
 */
export const CONTROL = String.raw`
export LC_ALL=C; set -o pipefail; trap '' PIPE HUP
by_age() {
  while read -r pid; do
    read -rd '' stat </proc/$pid/stat; set -- ${"$"}{stat##*) }; echo "${"$"}{20} $pid"
  done 2>/dev/null | sort -k1,1n -k2,2n | cut -d' ' -f2
}
do_end() {
  for _ in 1 2 3 4 5 6 7 8; do
    pids=$(grep -lzs "^${OWNER}=$1" /proc/[0-9]*/environ | cut -d/ -f3); [ -n "$pids" ] || break
    for pid in $(echo "$pids" | by_age); do kill -KILL -- -$pid $pid 2>/dev/null; done
  done; :
}
file() { [ -e "$1" ] || return 40; [ -f "$1" ] || return 41; }
is_real() {
  [[ $1 == /* && $1/ != *//* && $1/ != */./* && $1/ != */../* ]] || return
  local at=$1; while [ -n "$at" ]; do [ ! -L "$at" ] || return; at=${"$"}{at%/*}; done
}
do_real() { case $1 in '~'*) set -- "$HOME/$(printf %s "$1" | cut -c2-)";; esac; realpath -mz -- "$1"; }
do_stat() {
  set --; while [ $# != $number ] && IFS= read -rd '' path; do set -- "$@" "$path"; done
  stat --printf='%f %s %.3Y %n\0' -- "$@" 2>/dev/null; :
}
do_list() { [ -d "$1" ] || return 40; find "$1" -mindepth 1 -maxdepth 1 -printf '%y%f\0'; }
do_read() { file "$1" && exec dd if="$1" bs=${CHUNK} skip=$2 count=1 iflag=fullblock status=none; }
do_remove() { [ -L "$1" ] || file "$1" || return; rm -f -- "$1"; }
overlay() { dd if="$1" of="$2" bs=${CHUNK} conv=notrunc,fsync status=none && truncate -r "$1" -- "$2"; }
rewrite() {
  old=$draft.old; (set -C; umask 77; cat -- "$1" >"$old") || { rm -f -- "$old"; return 1; }
  if overlay "$draft" "$1"; then rm -f -- "$old"; return; fi
  rm -f -- "$draft"
  if overlay "$old" "$1"; then rm -f -- "$old"; echo "It is as it was."; else echo "Its old bytes are in $old"; fi
  return 1
}
store() {
  if [ -e "$1" ]; then file "$1" || return; [ -w "$1" ] || return 42; fi
  folder=$(dirname -- "$1"); draft=$folder/.sworn-$$-$RANDOM; trap 'rm -f -- "$draft"' EXIT
  mkdir -p -- "$folder" && (set -C; [ ! -e "$1" ] || umask 77; cat >"$draft") && [ $(stat -c %s -- "$draft") = $2 ] || return
  if [ ! -e "$1" ]; then mv -T -- "$draft" "$1"
  elif [ "$(stat -c '%h %u %g' -- "$1")" = "1 $(stat -c '%u %g' -- "$draft")" ]; then chmod --reference="$1" -- "$draft" && mv -fT -- "$draft" "$1"
  else rewrite "$1"; fi
}
do_write() { head -c $2 | { (store "$@"); status=$?; cat >/dev/null; exit $status; }; }
while IFS= read -t ${SILENCE_SECONDS} -rd '' verb && IFS= read -rd '' path && IFS= read -rd '' number; do
  if [ $verb = ping ] || { [ $verb = real ] && is_real "$path"; }; then :
  else do_$verb "$path" "$number" 2>&1 | base64 -w0; fi
  echo " $?"
done
do_end "$1"`;

function failure(status: string, said: string, path: string): SwornError {
  if (status === "40") return new SwornError("not_found", `${path} does not exist.`);
  if (status === "41") return new SwornError("invalid", `${path} is a folder or a device, not a file.`);
  if (status === "42" || /Permission denied|Read-only file system/.test(said))
    return new SwornError("denied", `The file system's permissions refuse access to ${path}.`);
  return new SwornError("storage", `Cannot use ${path}: ${said.trim() || `status ${status}`}`);
}

const TYPES: Record<string, FileInfo["type"]> = { f: "file", d: "directory", 8: "file", 4: "directory" };

export class Control {
  /** Resolves when the connection has ended. */
  readonly lost: Promise<void>;
  private readonly waiting: ((line?: string) => void)[] = [];
  private batch?: { paths: string[]; found: Promise<Map<string, FileInfo>> };
  private lastBatch: Promise<unknown> = Promise.resolve();
  private over = false;

  constructor(
    private readonly process: Process,
    private readonly machine: string,
  ) {
    const pulse = setInterval(() => this.ask("ping", "").catch(() => {}), SILENCE_SECONDS * 250).unref();
    const lines = createInterface({ input: Readable.from(process.stdout) });
    lines.on("line", (line) => this.waiting.shift()?.(line)).on("error", () => lines.close());
    this.lost = new Promise((resolve) => lines.on("close", resolve)).then(() => {
      this.over = true;
      clearInterval(pulse);
      for (const waiter of this.waiting.splice(0)) waiter();
    });
  }

  /** Ends every process whose owner starts with this. */
  async end(owner: string): Promise<void> {
    await this.ask("end", owner);
  }

  async realPath(path: string): Promise<string> {
    return String(await this.ask("real", path)).slice(0, -1) || path;
  }

  /** Those that are asked for while another is under way go together, and cost one program between them. */
  async stat(path: string): Promise<FileInfo | undefined> {
    if (!this.batch || this.batch.paths.length === MAX_BATCH) {
      const paths: string[] = [];
      const send = () => this.statAll(paths);
      this.batch = { paths, found: this.lastBatch.then(send, send) };
      this.lastBatch = this.batch.found;
    }
    this.batch.paths.push(path);
    return (await this.batch.found).get(path);
  }

  async list(path: string) {
    const entries = String(await this.ask("list", path)).split("\0");
    return entries.slice(0, -1).map((entry) => ({ name: entry.slice(1), type: TYPES[entry.charAt(0)] ?? "other" }));
  }

  async *read(path: string): AsyncIterable<Uint8Array> {
    for (let block = 0; ; block++) {
      const bytes = await this.ask("read", path, block);
      if (bytes.length) yield bytes;
      if (bytes.length < CHUNK) return;
    }
  }

  async write(path: string, bytes: Uint8Array): Promise<void> {
    await this.ask("write", path, bytes.length, bytes);
  }

  async remove(path: string): Promise<void> {
    await this.ask("remove", path);
  }

  private async statAll(paths: string[]): Promise<Map<string, FileInfo>> {
    if (this.batch?.paths === paths) this.batch = undefined;
    const answer = await this.ask("stat", "", paths.length, Buffer.from(`${paths.join("\0")}\0`));
    const found = new Map<string, FileInfo>();
    for (const [, kind = "", size, seconds, path = ""] of String(answer).matchAll(/(\w)\w* (\d+) (\S+) ([^\0]*)\0/g))
      found.set(path, {
        type: TYPES[kind] ?? "other",
        size: Number(size),
        modified: Math.round(Number(seconds) * 1000),
      });
    return found;
  }

  private async ask(verb: string, path: string, number = 0, bytes: Uint8Array = Buffer.alloc(0)): Promise<Buffer> {
    const line = await new Promise<string | undefined>((resolve) => {
      if (this.over) return resolve(undefined);
      this.waiting.push(resolve);
      const request = Buffer.concat([Buffer.from(`${verb}\0${path}\0${number}\0`), bytes]);
      this.process.write(request).catch(() => this.process.kill());
    });
    if (line === undefined)
      throw new SwornError("unavailable", `The connection to ${this.machine} was lost. The next call connects again.`);
    const [data = "", status = ""] = line.split(" ");
    const answer = Buffer.from(data, "base64");
    if (status !== "0") throw failure(status, String(answer), path);
    return answer;
  }
}
