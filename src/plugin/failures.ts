// Picks out of a long output the lines that look like failures, in one pass and bounded memory.

/**
 * A cheap first look, which runs over every byte. A hint that fires too often tells nothing and would cost minutes, so
 * it is dropped. The narrow ones outlast the wide ones that they overlap.
 */
const WORDS = [
  "error:",
  "error[",
  "error TS",
  "error",
  "panic",
  "not ok",
  "fatal",
  "ssert",
  "n fault",
  "faile",
  "failu",
  "faili",
  "d refer",
];
/** These start with a character that is rare in text, which `indexOf` finds faster than any pattern. */
const MARKS = [
  ...[
    "AssertionError",
    "Error:",
    "Error",
    "Exception",
    "ERR",
    "E   ",
    "FAILED",
    "FAIL",
    "FATAL",
    "Fail",
    "Traceback",
    "*** ",
    "go:",
  ],
  ...[..."✕✖✗✘×●"].map((sign) => Buffer.from(sign).toString("latin1")),
];
const TOO_OFTEN = 5000;

const FAILURE = new RegExp(
  [
    /\b\w*(Error|Exception|Failure)(:| \[|$)|\b(error|fatal)( ?\[?[A-Z]+\d+\]?)?:|\berror {2}|^npm (ERR!|error)/,
    /\b(ERROR|FAIL|FAILED|FAILURES?|FATAL)\b|^\s*not ok\b|^E {3}|^\s*[✕✖✗✘×●] |\b[1-9]\d* (failed|failing|failures?|errors?)\b/,
    /\bpanic(ked at|:)|^Traceback |^Exception in |[Aa]ssertion.* failed|Segmentation fault|undefined reference|: \*\*\* |^\s*Failed |^\S+\.go:\d+:\d+: /,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const SUSPECT = /\b(error|failed|failure|exception|fatal)\b/i;
export const PASSING = /^\s*(ok\b|[✓✔√]|PASS\b|--- PASS)|\bPASSED\b|\.\.\. ok$/;

const MAX_LINE = 300;
/** Of each rank, this many of the first and of the last are kept. */
const KEPT = 20;
const FOLLOWING = 2;
/** Holds a line and those that follow it. */
const WINDOW = MAX_LINE * 2;
const LONGEST_WAITING = 4096;
/** More than a scan can leave. */
const SEAM = LONGEST_WAITING + WINDOW * 2;

export interface Finding {
  /** Of the line's first byte. */
  offset: number;
  text: string;
  /** The lines after it, which often hold the values or the place. */
  after: string;
}

export class FailureScanner {
  private readonly ranks: [Map<string, Finding>, Map<string, Finding>] = [new Map(), new Map()];
  private readonly counts = new Map([...WORDS, ...MARKS].map((hint) => [hint, 0]));
  private words?: RegExp;
  private rest = "\n";
  private offset = -1;

  constructor(private readonly clean: (text: string) => string) {}

  add(chunk: Buffer): void {
    // Latin-1 is the cheapest decoding, and keeps offsets in bytes.
    const text = chunk.toString("latin1");
    // Joining copies, so only the start is joined to what the last chunk left.
    this.scan(this.rest + text.slice(0, SEAM));
    if (text.length > SEAM) this.scan(text.slice(SEAM - this.rest.length));
  }

  /** The last lines wait for those after them. At the output's end, they are in the tail that is shown anyway. */
  private scan(text: string): void {
    const limit = text.length - WINDOW;
    const lastBreak = text.lastIndexOf("\n", limit);
    const end = limit - lastBreak > LONGEST_WAITING ? limit : Math.max(lastBreak, 0);
    let at = 0;
    for (const hit of this.hits(text, end)) {
      if (hit < at) continue;
      const from = Math.max(0, hit - MAX_LINE / 2);
      const start = from + text.slice(from, hit).lastIndexOf("\n") + 1;
      const [line = "", ...after] = text.slice(start, start + WINDOW).split("\n", 1 + FOLLOWING);
      at = Math.max(hit + 1, start + Math.min(line.length, MAX_LINE));
      this.judge(this.offset + start, line.slice(0, MAX_LINE), after);
    }
    this.rest = text.slice(end);
    this.offset += end;
  }

  /** The best that lie between two offsets and fit in `room` characters, in order. */
  best(from: number, to: number, room: number): string[] {
    const chosen = new Map<Finding, string>();
    let left = room;
    const take = (finding: Finding, text: string) => {
      const cost = text.length + 1 - (chosen.get(finding)?.length ?? 0);
      if (cost > left) return;
      chosen.set(finding, text);
      left -= cost;
    };
    const [sure = [], suspect = []] = this.ranks.map((rank) =>
      [...rank.values()].filter(({ offset }) => offset >= from - MAX_LINE && offset < to),
    );
    for (const finding of sure) take(finding, finding.text);
    for (const finding of sure) {
      const lines = this.decode(finding.after).split("\n");
      const fresh = lines.filter((line) => line.trim() && !FAILURE.test(line) && !PASSING.test(line));
      take(finding, [finding.text, ...fresh].join("\n"));
    }
    for (const finding of suspect) take(finding, finding.text);
    return [...chosen].sort(([a], [b]) => a.offset - b.offset).map(([, text]) => text);
  }

  private hits(text: string, end: number): number[] {
    const hits: number[] = [];
    const keeps = (hint: string, at: number) => {
      hits.push(at);
      const count = (this.counts.get(hint) ?? TOO_OFTEN) + 1;
      if (count <= TOO_OFTEN) return this.counts.set(hint, count);
      this.counts.delete(hint);
      this.words = undefined;
      return false;
    };
    for (const mark of MARKS) {
      let at = this.counts.has(mark) ? text.indexOf(mark) : -1;
      while (at >= 0 && at < end && keeps(mark, at)) at = text.indexOf(mark, at + 1);
    }
    const live = () => WORDS.filter((word) => this.counts.has(word)).join("|");
    this.words ??= new RegExp(live().replace("[", "\\[") || "(?!)", "g");
    for (const { 0: word, index } of text.matchAll(this.words)) if (index < end) keeps(word, index);
    return hits.sort((a, b) => a - b);
  }

  private decode(latin1: string): string {
    return /[^ -~\n]/.test(latin1) ? this.clean(Buffer.from(latin1, "latin1").toString()) : latin1;
  }

  private judge(offset: number, raw: string, after: string[]): void {
    if (PASSING.test(raw)) return;
    const text = this.decode(raw);
    const rank = FAILURE.test(text) ? this.ranks[0] : SUSPECT.test(text) ? this.ranks[1] : undefined;
    if (!rank || PASSING.test(text)) return;
    // Lines that differ only in their numbers count once, so that a repeated one cannot crowd out the rest.
    const shape = text.replace(/\d+/g, "");
    if (rank.has(shape)) return;
    if (rank.size === 2 * KEPT) rank.delete([...rank.keys()][KEPT] as string);
    rank.set(shape, { offset, text, after: after.join("\n") });
  }
}
