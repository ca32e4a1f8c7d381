import type * as core from "../core/index.ts";
import type { Settings } from "../settings/schema.ts";
import type { Codec } from "../wire/index.ts";
import type { Paths } from "./paths.ts";
import type { Lane, Session, TurnResult, Update } from "./session.ts";
import type { Access, Tool, ToolEntry, ToolOutput } from "./tool.ts";

export interface Compactor {
  /** The provider refused the request's size. Appends masks; the request is sent again only if it shrank. */
  shrink(lane: Lane): Promise<void>;
}

/** Each has at most one provider. Plugins offer each other more by declaration merging. */
export interface Seams {
  model: core.Model;
  store: core.Store;
  workspace: core.Workspace;
  signer: core.Signer;
  credentials: core.Credentials;
  approver: core.Approver;
  compactor: Compactor;
  loop: core.Loop;
  allowance: core.Allowance;
}

/** A call whose tool is known and whose arguments are valid. */
export interface Call {
  id: string;
  tool: Tool;
  args: core.Json;
  access: Access;
}

export type Action = ({ type: "call" } & Call) | { type: "request"; route: core.Route };

/** `walls` apply to the call if it runs. `labels` are given to its result. */
export type Verdict = { walls?: core.Walls; labels?: string[] } & (
  | { decision: "allow" }
  /** Nobody is asked if the user has already approved all of `rules` for the session. */
  | { decision: "ask"; reason: string; rules?: string[]; hint?: string }
  | { decision: "deny"; reason: string }
);

// biome-ignore lint/suspicious/noConfusingVoidType: a hook that changes nothing needs no return statement
type Maybe<T> = T | undefined | void | Promise<T | undefined | void>;

/** The strictest verdict wins, and a policy that throws denies. No verdict is no objection. */
export type Policy = (action: Action, lane: Lane) => Maybe<Verdict>;

/**
 * Hooks run in the plugins' order, and each sees what the one before returned. Returning nothing changes nothing.
 * `input`, `afterTool` and `close` run in reverse, so that the masking of secrets has the last word.
 */
export interface Hooks {
  /** The record is open and checked. Keep it quick: the first request waits for it. */
  open(session: Session): Maybe<never>;
  /** Before a message is recorded. Throw to refuse it. */
  input(message: core.Message, lane: Lane): Maybe<core.Message>;
  /** Before each request. It may append events, or return an end to stop the turn. */
  beforeStep(lane: Lane): Maybe<core.End>;
  route(route: core.Route, lane: Lane): Maybe<core.Route>;
  /** Before the gate. It may wait, change the arguments, or block. */
  beforeTool(call: Call, lane: Lane): Maybe<{ args: core.Json } | { block: string }>;
  /** The gate has let the call through, and it is about to run. Throw to stop it. */
  beforeRun(call: Call, lane: Lane): Maybe<never>;
  afterTool(output: ToolOutput, call: Call, lane: Lane): Maybe<ToolOutput>;
  /** The model has stopped. Feedback is sent back to it in the same turn; an end replaces `done`. */
  beforeEnd(lane: Lane): Maybe<{ feedback: string } | core.End>;
  /** The turn is ending, for any reason. What this appends is part of it. */
  end(result: TurnResult, lane: Lane): Maybe<never>;
  /** All work has stopped, and the record is still open. */
  close(session: Session): Maybe<never>;
}

export interface PromptSection {
  name: string;
  /** Read at the start of each turn. A change is told in a note, so that the provider's cache holds. */
  text: string | ((lane: Lane) => Maybe<string>);
}

export interface Command {
  name: string;
  aliases?: string[];
  /** Its arguments, for help. */
  usage?: string;
  description: string;
  /** Returns text for the user. */
  run(args: string, session: Session): Maybe<string>;
}

export interface Parts {
  provides?: Partial<Seams>;
  tools?: ToolEntry[];
  prompt?: PromptSection[];
  commands?: Command[];
  policies?: Policy[];
  /** The settings that its policies enforce, for the record to state. Never a secret. */
  policy?: core.Json;
  hooks?: Partial<Hooks>;
  listeners?: ((update: Update) => void)[];
  codecs?: Record<string, Codec>;
  /** Folders of text that the plugin brings. */
  resources?: { skills?: string[]; prompts?: string[]; agents?: string[] };
  /** Its event kinds, named `plugin.kind`. A session with one that is not skippable continues only with the plugin. */
  events?: Record<string, { skippable: boolean }>;
  close?(): unknown;
}

/** What a plugin is given. Plugins are mounted once for each session. */
export interface Host {
  readonly cwd: string;
  readonly env: Record<string, string | undefined>;
  readonly paths: Paths;
  readonly settings: Settings;
  /** Whether somebody can answer questions. */
  readonly interactive: boolean;
  /** During set-up, only the seams in `needs` are sure to be there. */
  use<K extends keyof Seams>(seam: K): Seams[K];
  find<K extends keyof Seams>(seam: K): Seams[K] | undefined;
  /** The parts of every plugin that is mounted. */
  mounted(): readonly (Parts & { name: string })[];
  /** There from the `open` hook on. */
  session(): Session;
}

export interface Plugin {
  name: string;
  /** Seams that plugins earlier in the list must provide. */
  needs?: (keyof Seams)[];
  setup(host: Host): Parts | Promise<Parts>;
}
