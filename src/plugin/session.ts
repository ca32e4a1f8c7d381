// What hosts and plugins hold. A feature written against these appears in every host.
import type * as core from "../core/index.ts";
import type { Settings } from "../settings/schema.ts";
import type { Rendered } from "../wire/index.ts";
import type { Command, Seams } from "./parts.ts";
import type { ToolEntry } from "./tool.ts";

/** Events arrive once they are on disk. The rest is live, for display only, and is never replayed. */
export type Update =
  | { type: "event"; event: core.Entry }
  | ({ type: "delta"; lane: string } & core.Delta)
  | { type: "started"; lane: string; call: string; tool: string; args: core.Json }
  | { type: "output"; lane: string; call: string; text: string }
  | { type: "notice"; text: string };

export interface SendOptions {
  /** `steer` by default. */
  mode?: core.Message["mode"];
  /** From `storeImage`. */
  images?: core.Image[];
  asOf?: core.AsOf[];
  /** The plugin that sends it, so that it does not pass for the user's. */
  from?: string;
  labels?: string[];
}

export interface TurnResult extends core.End {
  /** The text of the turn's last reply. */
  text: string;
}

export interface LaneOptions {
  /** The lane and call that start it. It inherits that lane's route, labels, tools and walls, and can only narrow them. */
  from: { lane: string; call?: string };
  /** Starts from that lane's context instead of an empty one. */
  inherit?: boolean;
  model?: string;
  /** Added to its system prompt. */
  prompt?: string;
  tools?: string[];
  readOnly?: boolean;
  /** Another root for its workspace, such as a git worktree. */
  root?: string;
}

/** A named leaf of the history, with at most one operation open. */
export interface Lane {
  readonly name: string;
  readonly parent?: Lane;
  readonly session: Session;
  readonly state: core.LaneState;
  readonly workspace: core.Workspace;
  /** Aborted by `cancel`. */
  readonly signal: AbortSignal;
  readonly busy: boolean;

  /** Resolves when the turn that takes the message ends, or as `cancelled` if the message is withdrawn. */
  send(text: string, options?: SendOptions): Promise<TurnResult>;
  /** Finishes a turn that a crash, a cancel or a failure left undone, and what waits in the inbox. Undefined if there was nothing to do. */
  resume(): Promise<TurnResult | undefined>;
  /** Stops the turn, and returns the user's messages that were still waiting. Those of plugins become notes. */
  cancel(): Promise<core.Message[]>;
  withdraw(message: number): core.Message | undefined;

  /** Folds an event into the state now. It is on disk before the next effect, or after `session.commit()`. */
  append<K extends core.Kind>(draft: core.Draft<K>): core.Event<K>;
  /** Runs a job between steps, never during one. Hooks and tools already run inside a step, and must not wait for it. */
  between<T>(job: () => Promise<T>): Promise<T>;
  /** Moves the leaf to any event of the tree. It needs the lane to be at rest. */
  branch(seq: number): Promise<void>;
  /** The model that the next step will use. Throws a `settings` error if there is none. */
  chosenRoute(): Promise<core.Route>;
  /** Takes effect at the next step. */
  setModel(choice: string): Promise<core.Route>;

  /** The request as it would be sent now, with an estimate of its tokens. */
  measure(): Promise<Rendered & { tokens: number }>;
  /** One attempt at a question to the model on top of the context, paid and recorded, that leaves no trace in it. */
  aside(
    text: string,
    maxOutput?: number,
  ): Promise<core.Event<"reply" | "failure"> | { kind: "refused"; body: core.End }>;
  /** Runs a tool through the gate, unseen by the model. With the same `id` in the same turn, it is never run twice. */
  call(tool: string, args: core.Json, id?: string): Promise<core.Result>;
  /** Asks the user. With nobody to ask, the answer is no. */
  ask(question: core.Question): Promise<core.Answer>;
}

export interface Session extends Pick<Lane, "send" | "resume" | "cancel"> {
  readonly id: string;
  readonly cwd: string;
  readonly settings: Settings;
  readonly state: core.State;
  /** The newest checkpoint on disk. */
  readonly head: core.Head | undefined;
  readonly main: Lane;
  readonly blobs: core.Blobs;
  readonly tools: readonly ToolEntry[];
  readonly commands: readonly Command[];
  /** Whether somebody can answer questions. */
  readonly interactive: boolean;

  /** With `from`, the events on disk from that `seq` on come first. Returns the function that stops it. */
  watch(listener: (update: Update) => void, from?: number): () => void;
  /** The first answer counts. A later one is a `usage` error. */
  answer(question: number, answer: core.Answer): Promise<void>;
  /** Runs a line such as `/undo`. Returns text for the user. */
  command(line: string): Promise<string | undefined>;
  /** The lane of this name. With options it is started, or taken up again if the record has it. */
  lane(name: string, options?: LaneOptions): Lane;
  find<K extends keyof Seams>(seam: K): Seams[K] | undefined;
  /** As `Lane.append`, for any lane of the record, running or not. */
  append<K extends core.Kind>(lane: string, draft: core.Draft<K>): core.Event<K>;
  notice(text: string): void;
  /** Masks the secrets in text that reaches the record or the model by another way than a message or a result. */
  mask(text: string): Promise<string>;
  /** Resolves once every event so far is on disk. */
  commit(): Promise<core.Head>;
  readBlob(ref: core.BlobRef): Promise<Uint8Array>;
  /** Mounts the plugins again, between turns. */
  reload(): Promise<void>;
  /** Cancels what runs, waits for it, and unwinds the plugins. */
  close(): Promise<void>;
}
