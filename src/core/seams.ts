// The parts that configuration can swap. Hashing, record-then-act and the gate are not among them.
import type { Answer, BlobRef, Draft, Question } from "./events.ts";
import type { LaneState } from "./lane.ts";
import type { Step } from "./next.ts";
import type { Route } from "./route.ts";

/** A checkpoint that is on disk. */
export interface Head {
  size: number;
  root: string;
  /** The signed note. */
  note: string;
}

/** A piece of a reply in flight, for display only. */
export interface Delta {
  part: "text" | "reasoning" | "args";
  text: string;
}

export interface ModelCall {
  route: Route;
  /** The exact HTTP body, in pieces. */
  body: readonly Uint8Array[];
  lane: string;
  /** The `request` event. */
  seq: number;
  salt: string;
  head: Head;
  signal: AbortSignal;
  onDelta(delta: Delta): void;
}

/** The outcome to record, and events such as a receipt to record after it in the same commit. */
export type Exchange = [outcome: Draft<"reply" | "failure">, ...more: Draft[]];

export interface Model {
  /**
   * The route for `choice` (`provider/id:effort`) if given, else for the settings, else the one already `recorded`.
   * Throws a `settings` error if it cannot be used, as when its key is missing.
   */
  route(choice: string | undefined, recorded: Route | undefined): Promise<Route>;
  /** One attempt. Every failure of the provider is an outcome, and none is thrown. */
  send(call: ModelCall): Promise<Exchange>;
}

export interface BlobWriter {
  /** Where the model can read it. */
  path: string;
  write(chunk: Uint8Array): Promise<void>;
  /** Resolves once it is durable. */
  close(): Promise<BlobRef>;
}

export interface BlobReader {
  /** The stored bytes, unchecked. Throws `not_found`. */
  stream(name: string): AsyncIterable<Uint8Array>;
}

export interface Blobs extends BlobReader {
  /** Stores bytes durably, out of the sandbox's sight. */
  put(bytes: Uint8Array): Promise<BlobRef>;
  /** Starts a file of spilled output in `outputDir`, which is all of Sworn's data that the sandbox may read. */
  spill(): Promise<BlobWriter>;
  outputDir: string;
  remove(name: string): Promise<void>;
}

export interface StoredSession {
  bytes: Uint8Array;
  blobs: BlobReader;
  /** Where it is kept, for messages. */
  location: string;
}

/** One session, held by its only writer. */
export interface Log {
  blobs: Blobs;
  /** Resolves once the bytes are durable. Fails, and adds nothing, unless the log is `length` bytes long. */
  append(bytes: Uint8Array, length: number): Promise<void>;
  /** Replaces the whole log, or nothing: to set a torn commit aside, or to erase a body. */
  replace(bytes: Uint8Array): Promise<void>;
  /** Lets another writer in. The seal is a cache for the next `open`, and may be lost. */
  close(seal?: string): Promise<void>;
}

export interface SessionEntry {
  id: string;
  modified: number;
}

/** Keeps bytes, and knows nothing of what they mean. Ids resolve across projects; an unknown one is `not_found`. */
export interface Store {
  /** Newest first, for one project folder or for all. */
  list(project?: string): Promise<SessionEntry[]>;
  /** Reads without the lock. */
  read(id: string): Promise<StoredSession>;
  /** The session exists from its first append. */
  create(id: string, project: string): Promise<Log>;
  /** Throws `locked` while another writer lives. */
  open(id: string): Promise<{ log: Log; bytes: Uint8Array; seal?: string }>;
}

export interface Signer {
  /** A C2SP verifier key: `name+id+key`. */
  key: string;
  /** Other keys whose sessions may be continued here. */
  trusted?: string[];
  /** Ed25519. */
  sign(message: string): Uint8Array | Promise<Uint8Array>;
}

export interface Credentials {
  /** The key that a variable such as `OPENAI_API_KEY` names. An empty one is a `settings` error. */
  get(name: string): string | undefined;
  /** The secret values known now, which must reach neither record nor model. */
  secrets(): string[];
  /** The environment for tools, without them. */
  environment(): Record<string, string>;
}

export interface Approver {
  ask(question: Question, signal: AbortSignal): Promise<Answer>;
}

export interface Loop {
  next(lane: LaneState): Step;
}

/** A ceiling or a rate that many sessions share. */
export interface Allowance {
  /** Waits its turn, then sets aside between `least` and `most` pico-dollars. Undefined means that it is spent. */
  reserve(id: string, least: bigint, most: bigint, signal: AbortSignal): Promise<bigint | undefined>;
  settle(id: string, charge: bigint): Promise<void>;
}
