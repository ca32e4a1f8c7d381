// What a screen may do with a running session, in this process or another. Everything here is plain JSON.
import type { Answer, BlobRef, Message } from "../../core/events.ts";
import type { Route } from "../../core/route.ts";
import type { Update } from "../../plugin/session.ts";
import type { Settings } from "../../settings/schema.ts";

/** A result comes with the Markdown that its tool wants shown, if any. */
export type LiveUpdate = Update & { display?: string };

export interface Input {
  /** A message, a `/command` or a `!command`. */
  text: string;
  mode?: Message["mode"];
  /** The bytes of image files, in base64. */
  images?: string[];
  /** The subagent that a message is for. */
  lane?: string;
}

/** Choosing one submits its `line`. */
export interface Choice {
  label: string;
  detail?: string;
  line: string;
  current?: boolean;
  /** How far it is indented, in a tree. */
  depth?: number;
}

/** What a line came to. Each screen carries it out in its own way. */
export type Outcome =
  /** Nothing more to do: what follows arrives as updates. */
  | { type: "done" }
  | { type: "text"; text: string }
  | { type: "pick"; title: string; choices: Choice[] }
  /** Leave this session for another, or with no id for a new one. */
  | { type: "session"; id?: string }
  /** Put this in the editor. */
  | { type: "edit"; text: string }
  | { type: "copy"; text: string }
  /** Show this lane. */
  | { type: "watch"; lane: string }
  /** Guide the user to a provider or a server. */
  | { type: "setup" }
  | { type: "help"; commands: CommandInfo[] }
  | { type: "quit" };

export interface CommandInfo {
  name: string;
  aliases?: string[];
  usage?: string;
  description: string;
}

/** Each item's `value` replaces `prefix`, which is the end of the text before the cursor. */
export interface Completions {
  prefix: string;
  items: { value: string; label: string; description?: string }[];
}

/** What the record does not say, or not yet. */
export interface Info {
  id: string;
  cwd: string;
  /** The model of the next step or, in `problem`, why there is none. */
  route?: Route;
  problem?: string;
  ceiling?: string;
  sandbox: string;
  network: boolean;
  branch?: string;
  preferences: Pick<Settings, "keys" | "notify">;
}

export interface Live {
  /** The events from `from` on, then the text and calls now in flight, then all that follows. Returns its stop. */
  watch(listener: (update: LiveUpdate) => void, from?: number): () => void;
  info(): Promise<Info>;
  /** Resolves once a message is on disk, or a command has run. An unknown command is an error. */
  submit(input: Input): Promise<Outcome>;
  answer(question: number, answer: Answer): Promise<void>;
  /** Stops the turn, and returns the messages that were waiting. */
  cancel(): Promise<Message[]>;
  withdraw(message: number): Promise<Message | undefined>;
  /** For the text before the cursor: commands after `/`, files after `@`. */
  complete(text: string): Promise<Completions>;
  /** In base64. */
  readBlob(ref: BlobRef): Promise<string>;
  /** Closes a session of this process. One that another runs is only left. */
  close(): Promise<void>;
}
