import { realpathSync, statSync } from "node:fs";
import type { $ZodType, output } from "zod/v4/core";
import { SwornError } from "../core/errors.ts";
import type { Host, Paths, Plugin, Session, Settings, StoredSession, ToolEntry } from "../plugin/index.ts";
import { pathsFrom } from "../plugin/paths.ts";
import { assemble } from "../profiles/assemble.ts";
import { type Origin, openSession, startSession, withPlugins, withSession } from "../runtime/open.ts";
import type { Environment } from "../runtime/session.ts";
import { merge } from "../settings/layers.ts";
import { baseCommit } from "./base-commit.ts";
import type { RunOptions, RunResult, RunUpdate } from "./run.ts";

/** What a program can give an agent that a settings file cannot. */
export interface AgentParts {
  /** The project folder. The process's own by default. */
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Declared up front, unless one says `front: false`. */
  tools?: ToolEntry[];
  /** Mounted after the profile's. One with a built-in's name takes its place. */
  plugins?: Plugin[];
  /** Questions wait for `session.answer` instead of being refused. */
  interactive?: boolean;
}

export interface StartOptions extends Omit<Origin, "baseCommit"> {
  /** Letters, digits, `_` and `-`. Random by default. */
  id?: string;
}

/** Settings and plugins, from which any number of sessions can be run. */
export class Agent {
  readonly cwd: string;
  readonly paths: Paths;
  private readonly environment: Environment;

  constructor(
    private readonly overrides: Settings,
    private readonly parts: AgentParts,
    /** What `with` was given. Checking it loads the schema, so that waits for the first use. */
    private readonly unchecked: Settings[] = [],
  ) {
    const { cwd = ".", env = process.env, tools, plugins = [], interactive = false } = parts;
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new SwornError("usage", `${cwd} is not a folder.`);
    this.cwd = realpathSync.native(cwd);
    this.paths = pathsFrom(env);
    const ownTools: Plugin = {
      name: "tools",
      setup: () => ({ tools: tools?.map((tool) => ({ front: true, ...tool })) }),
    };
    const place = { cwd: this.cwd, env, paths: this.paths };
    const choices = { ...place, overrides, plugins: tools ? [...plugins, ownTools] : plugins };
    const checkedAssembly = async () => {
      for (const given of unchecked) (await import("../settings/read.ts")).checkSettings(given, "the options given");
      return assemble(choices);
    };
    this.environment = { ...place, interactive, assemble: checkedAssembly };
  }

  /** An agent like this one, with these settings as one more layer, so that no rule is lost. Tools and plugins are added. */
  with(settings: Settings, parts: AgentParts = {}): Agent {
    const tools = parts.tools ? [...(this.parts.tools ?? []), ...parts.tools] : this.parts.tools;
    const plugins = [...(this.parts.plugins ?? []), ...(parts.plugins ?? [])];
    const cwd = parts.cwd ?? this.cwd;
    const merged = merge([{ settings: this.overrides }, { settings }]);
    const unchecked = Object.keys(settings).length ? [...this.unchecked, settings] : this.unchecked;
    return new Agent(merged, { ...this.parts, ...parts, cwd, tools, plugins }, unchecked);
  }

  /** One turn, in a new session unless the options name one. */
  async run<Schema extends $ZodType = $ZodType<undefined>>(
    prompt: string,
    options: RunOptions<Schema> = {},
  ): Promise<RunResult<output<Schema>>> {
    return (await import("./run.ts")).run(this, prompt, options);
  }

  /** As `run`, with each update as it happens and the result last. Leaving the loop cancels the turn. */
  async *stream<Schema extends $ZodType = $ZodType<undefined>>(
    prompt: string,
    options: RunOptions<Schema> = {},
  ): AsyncGenerator<RunUpdate<output<Schema>>, void> {
    yield* (await import("./run.ts")).stream(this, prompt, options);
  }

  start({ id, ...origin }: StartOptions = {}): Promise<Session> {
    return startSession(this.environment, { baseCommit: baseCommit(this.cwd), ...origin }, id);
  }

  /** Checks a session's record and takes its lock. With no id, the project's latest. */
  open(id?: string): Promise<Session> {
    return openSession(this.environment, id);
  }

  /** A session's stored bytes, unchecked and without its lock. With no id, the project's latest. */
  read(id?: string): Promise<StoredSession & { id: string }> {
    return withPlugins(this.environment, (mounts) =>
      withSession(mounts, this.cwd, id, (found) => mounts.use("store").read(found)),
    );
  }

  /** Lends the seams, such as the store or the signer, to a job that needs no session. */
  withSeams<T>(job: (seams: Pick<Host, "use" | "find">) => Promise<T>): Promise<T> {
    return withPlugins(this.environment, job);
  }
}
