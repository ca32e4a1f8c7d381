// A record is lines of JSON, each in exactly one of these layouts, so that stored bytes can be cut out and hashed:
//   {"header":HEADER,"salt":"SALT","body":BODY}
//   {"header":HEADER}                                 the body was withheld or erased
//   {"checkpoint":"SIGNED NOTE"}
import type { Header } from "../core/events.ts";
import type { Primitives } from "./primitives.ts";

export const MAX_LABELS = 256;

const NAME = String.raw`"[\w.:/@-]{1,128}"`;
const NUMBER = String.raw`(?:0|[1-9]\d{0,14})`;
const HEADER =
  String.raw`\{"seq":${NUMBER},"parent":(?:null|${NUMBER}),"lane":${NAME},"kind":${NAME},"time":${NUMBER},` +
  String.raw`"labels":\[(?:${NAME}(?:,${NAME}){0,${MAX_LABELS - 1}})?\],"commitment":"[A-Za-z0-9+/]{43}="\}`;
const EVENT = new RegExp(String.raw`^\{"header":(${HEADER})(?:\}$|,"salt":"([A-Za-z0-9+/]{22,86}={0,2})","body":)`);
const CHECKPOINT_START = '{"checkpoint":';

/** Whether a lane, kind or label can stand in a header. */
export const isName = (text: string): boolean => /^[\w.:/@-]{1,128}$/.test(text);

/** Some line readers break at U+2028 and U+2029, which JSON leaves as they are. */
export const encodeBody = (body: unknown): string =>
  JSON.stringify(body).replace(/[\u2028\u2029]/g, (mark) => (mark === "\u2028" ? "\\u2028" : "\\u2029"));

export const commitTo = (primitives: Primitives, salt: string, body: string): string =>
  primitives.toBase64(primitives.sha256(`sworn/body/v1\n${salt}\n${body}`));

export const encodeHeader = ({ seq, parent, lane, kind, time, labels, commitment }: Header): string =>
  JSON.stringify({ seq, parent, lane, kind, time, labels, commitment });

/** An event's stored text. */
export interface EventLine {
  header: string;
  content?: { salt: string; body: string };
}

export const formatEventLine = ({ header, content }: EventLine): string =>
  content ? `{"header":${header},"salt":"${content.salt}","body":${content.body}}\n` : `{"header":${header}}\n`;

export function parseEventLine(line: string): EventLine | undefined {
  const [start, header, salt] = EVENT.exec(line) ?? [];
  if (!start || !header || !line.endsWith("}")) return undefined;
  return { header, content: salt === undefined ? undefined : { salt, body: line.slice(start.length, -1) } };
}

export const checkpointText = (session: string, size: number, root: string): string =>
  `sworn/session/${session}\n${size}\n${root}\n`;

export const formatCheckpointLine = (note: string): string => `${JSON.stringify({ checkpoint: note })}\n`;

export const isCheckpointLine = (line: string): boolean => line.startsWith(CHECKPOINT_START);

export function parseCheckpointLine(line: string): string | undefined {
  try {
    const note = JSON.parse(line).checkpoint;
    return typeof note === "string" && formatCheckpointLine(note) === `${line}\n` ? note : undefined;
  } catch {
    return undefined;
  }
}

/** A leaf of the heads log. Only a reader who knows the id can tell whose it is, or that two are of one session. */
export function formatHead(primitives: Primitives, session: string, root: string): string {
  const tag = primitives.toBase64(primitives.sha256(`sworn/head/v1\n${session}\n${root}`));
  return `{"root":"${root}","tag":"${tag}"}`;
}

/** Whole lines, framed on 0x0A alone. `text` is undefined where the bytes are not UTF-8; `end` is past the newline. */
export function* linesOf(bytes: Uint8Array): Generator<{ text: string | undefined; start: number; end: number }> {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  for (let start = 0, stop = bytes.indexOf(0x0a); stop >= 0; start = stop + 1, stop = bytes.indexOf(0x0a, start)) {
    let text: string | undefined;
    try {
      text = decoder.decode(bytes.subarray(start, stop));
    } catch {}
    yield { text, start, end: stop + 1 };
  }
}
