import type { Route, Usage } from "./route.ts";
import type { Walls } from "./workspace.ts";

export const VERSION = "0.1.0";
export const FORMAT = 1;
export const MAIN = "main";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };

/** Large content kept beside the record. The name is random; the digest is hidden by the salt of the body. */
export interface BlobRef {
  blob: string;
  size: number;
  sha256: string;
}

export interface Image extends BlobRef {
  mediaType: string;
}

/** Where an input came from and how old it is. The time at which it was seen is in the event's header. */
export interface AsOf {
  source: string;
  version?: string;
  /** The source's own date, in milliseconds since 1970. */
  date?: number;
}

/** `opaque` is whatever the provider wants back with the part: a signature, an item id, encrypted reasoning. */
export type Part =
  | { type: "text"; text: string; opaque?: Json }
  | { type: "reasoning"; text: string; opaque?: Json }
  /** `args` is the model's text, valid or not. `id` is the provider's, and may be missing or repeated. */
  | { type: "call"; name: string; args: string; id?: string; opaque?: Json };

/** A decoded answer, with nothing of the harness in it, so that a notary can commit to the same bytes. */
export interface Reply {
  parts: Part[];
  stop: "end" | "length" | "refused";
  usage?: Usage;
}

export type FailureCode =
  | "rate_limited"
  | "server"
  | "network"
  | "timeout"
  /** The stream ended early, or held nothing. */
  | "incomplete"
  /** The harness died while the request was open. */
  | "interrupted"
  | "overflow"
  /** The input fits, but not together with the requested output. */
  | "output_limit"
  | "image_refused"
  | "reasoning_refused"
  | "auth"
  | "quota"
  | "budget"
  | "bad_request"
  | "cancelled";

export interface Failure {
  code: FailureCode;
  message: string;
  /** Whether the provider may have started work, and so may charge. */
  accepted: boolean;
  status?: number;
  retryAfterMs?: number;
  /** Only a final count: a partial one would understate the charge. */
  usage?: Usage;
  /** Text that had arrived. It is shown to the user, and never sent back. */
  partial?: string;
}

export interface Message {
  text: string;
  images?: Image[];
  /** `steer` enters at the next step, `queue` at the next turn. */
  mode: "steer" | "queue";
  /** The plugin that sent it. Without this, it is the user's. */
  from?: string;
  asOf?: AsOf[];
}

export interface Result {
  call: string;
  status: "ok" | "error" | "denied" | "cancelled" | "not_started" | "unknown";
  text: string;
  images?: Image[];
  /** The whole output, where `text` is a preview. */
  output?: BlobRef;
  /** For screens and verifiers. The model never sees it. */
  details?: Json;
  asOf?: AsOf[];
  ms?: number;
}

/** The intent to run a call. `tool` and `args` are there where they differ from what the reply says. */
export interface Intent {
  call: string;
  tool?: string;
  args?: Json;
  repeatable?: boolean;
  walls?: Walls;
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Json;
}

export interface Section {
  name: string;
  text: string;
}

export interface Setup {
  sections: Section[];
  tools: ToolSpec[];
}

/** The measure of a request's body. `textBytes` leaves out image data. */
export interface Size {
  bytes: number;
  textBytes: number;
  images: number;
}

export interface Request extends Size {
  digest: string;
  maxOutput?: number;
  /** Pico-dollars set aside, if the route has a price. */
  reserve?: string;
  /** A last user message for this request alone. Neither it nor its reply enters the context. */
  aside?: string;
}

/** A change to what the model sees. Nothing leaves the record. */
export interface Mask {
  reason: string;
  /** New text for items, by the event that made them. Their images go too. */
  texts?: { seq: number; text: string }[];
  args?: { call: string; args: string }[];
  /** Replaces the items from one event's to another's, both included, by one note. Those in `keep` stay, ahead of it. */
  span?: { from: number; to: number; text: string; keep?: number[] };
  drop?: "images" | "reasoning";
}

export interface Question {
  type: "approval" | "input";
  text: string;
  reason?: string;
  call?: string;
  options?: string[];
  /** The rules that an approval with `remember` adds. */
  rules?: string[];
  /** How to allow this with nobody to ask, such as a flag. */
  hint?: string;
}

export interface Answer {
  allow: boolean;
  /** Who gave it. */
  by: string;
  text?: string;
  remember?: boolean;
}

export type EndReason =
  "done" | "cancelled" | "failed" | "cut_off" | "refused" | "stuck" | "budget" | "check_failed" | "blocked" | "limit";

export interface End {
  reason: EndReason;
  message?: string;
}

export interface Mounted {
  plugins: string[];
  /** The plugins' own event kinds. */
  kinds: Record<string, { skippable: boolean }>;
  policy: Json;
}

/** Event bodies by kind. A plugin adds its own, named `plugin.kind`, by declaration merging. */
export interface Bodies {
  session: Mounted & {
    format: number;
    id: string;
    harness: string;
    key: string;
    cwd: string;
    profile: string;
    baseCommit?: string;
    /** The session that this one was forked from, and the checkpoint at which it was read. */
    parent?: { session: string; size: number; root: string; event: number };
    /** The harness that this history came from. Nothing in it is proven. */
    imported?: string;
  };
  mounted: Mounted;
  /** From this event's commit on, checkpoints are signed by this key. */
  key: { key: string };
  recovery: { torn?: BlobRef };
  erase: { events: number[]; reason?: string };
  name: { name: string };
  /** The ceiling for the whole session, in pico-dollars. */
  budget: { ceiling: string };
  /** Moves its lane's leaf to the header's parent, or starts a new lane there. */
  branch: { from?: { lane: string; call?: string } };
  route: Route;
  setup: Setup;
  /** The request salt. It has an event of its own so that it can be withheld alone. */
  span: { salt: string };
  message: Message;
  withdraw: { messages: number[] };
  /** Moves messages from the inbox to the context, and opens a turn if none is open. */
  admit: { messages: number[] };
  /** Words of the harness for the model. `sections` are the parts of the system prompt that it replaces. */
  note: { from: string; text: string; sections?: Section[]; needsReply?: boolean; asOf?: AsOf[] };
  request: Request;
  reply: Reply;
  failure: Failure;
  call: Intent;
  result: Result;
  /** A call made by a tool, a hook or the user. The model sees neither it nor its result. */
  subcall: Intent;
  subresult: Result;
  question: Question;
  answer: Answer & { question: number };
  mask: Mask;
  unmask: { mask: number };
  end: End;
}

export type Kind = keyof Bodies;

export interface Header {
  seq: number;
  /** The event before this one in its branch of the history. */
  parent: number | null;
  lane: string;
  kind: string;
  time: number;
  labels: string[];
  commitment: string;
}

export type Event<K extends Kind = Kind> = { [P in K]: Header & { kind: P; body: Bodies[P] } }[K];

/** An event whose body was withheld or erased. */
export type Hollow = Header & { kind: Kind; body?: undefined };

export type Entry = Event | Hollow;

/** An event before it has a place in the record. */
export type Draft<K extends Kind = Kind> = {
  [P in K]: {
    kind: P;
    body: Bodies[P];
    labels?: readonly string[];
    /** When it happened, for history that is copied from elsewhere. */
    time?: number;
    /** The exact salt and body text to store, where another party has already committed to them. */
    stored?: { salt: string; text: string };
  };
}[K];

export const isKind = <K extends Kind>(entry: Entry | undefined, kind: K): entry is Entry & Event<K> =>
  entry?.kind === kind && entry.body !== undefined;

export const isPluginKind = (kind: string): boolean => kind.includes(".");

export const textOf = (parts: readonly Part[]): string =>
  parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("");
