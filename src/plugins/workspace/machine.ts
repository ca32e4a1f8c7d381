// A session's processes. Each shell and each spawned program has walls and a process namespace of its own, so ending
// it ends exactly what it started. They share one network namespace and one temp folder.
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  codeOf,
  type ExecOptions,
  type Exit,
  type Process,
  type SpawnOptions,
  SwornError,
} from "../../plugin/index.ts";
import { startOnTerminal, startPiped } from "../../plugin/processes.ts";
import { DRIVER, launchFailure, READY, Shells, whenReady } from "../../plugin/shells.ts";
import { downloads, npmSeed, prelude } from "./environment.ts";
import { choose } from "./launchers/choose.ts";
import type { Launcher } from "./launchers/launcher.ts";
import { planFor } from "./plan.ts";
import type { Policy } from "./policy.ts";
import { type Context, identity, isUnder, realPath } from "./site.ts";
import { MAX_FOLDERS, matchesOf, sockets } from "./survey.ts";
import { Watch } from "./watch.ts";

const SYSTEM = ["/usr/bin", "/bin", "/usr/sbin", "/sbin", "/run/current-system/sw/bin"];
const ENTER = `eval "$SWORN_PRELUDE"; unset SWORN_PRELUDE; set +p`;
const MAX_LAUNCHES = 5;
const UNCONFINED: Launcher = {
  standing: { by: "none", writes: false, reads: false, network: false, guards: false, processes: false },
  wrap: () => [],
};

const closed = () => new SwornError("closed", "The workspace is closed.");

interface Sandbox {
  /** What it was built from. When that changes, it is built again. */
  key: string;
  shells: Shells;
  /** Whether something that it mounts or covers has gone, or been replaced, since it was planned. */
  isStale(): boolean;
  start(script: string, words: string[], options: SpawnOptions, realPipe?: boolean): Promise<Process>;
}

export class Machine {
  /** Why each launcher that was passed over did not work. */
  readonly refusals: string[] = [];
  readonly watch = new Watch((text) => this.host.session().notice(text));
  private readonly running = new Set<Process>();
  private readonly sandboxes = new Map<Policy, Sandbox>();
  private readonly networks = new Map<Launcher, Promise<string[]>>();
  private chosen?: Promise<Launcher>;
  private recorded?: Promise<unknown>;
  private served = { paths: [] as string[], until: 0 };
  private readonly npmSeeded = new Set<Sandbox>();
  private closed = false;

  constructor(private readonly host: Context) {}

  async warm(policy: Policy): Promise<void> {
    await this.inSandbox(policy, await this.launcher(policy), ({ shells }) => shells.warm());
  }

  async exec(policy: Policy, command: string, options: ExecOptions): Promise<Exit> {
    const launcher = await this.enter(policy, command);
    const ended = await this.watch.begin(policy, command);
    try {
      return await this.inSandbox(policy, launcher, async (sandbox) => {
        const seed = this.npmSeeded.has(sandbox) ? undefined : npmSeed(policy, command);
        if (seed && (await sandbox.shells.exec(seed, { ...options, onOutput() {} })).ended === "exit")
          this.npmSeeded.add(sandbox);
        return sandbox.shells.exec(command, options);
      });
    } finally {
      for (const note of await ended()) await options.onOutput(Buffer.from(`\n[${note}]\n`));
    }
  }

  async spawn(policy: Policy, argv: string[], { terminal, env: more }: SpawnOptions): Promise<Process> {
    const launcher = await this.enter(policy, argv.join(" "));
    const env = { ...(terminal && { TERM: "xterm-256color" }), ...more };
    // On a terminal the launcher ignores Ctrl-C, and the program must not inherit that.
    const signals = terminal && process.platform === "linux" ? [this.locate("env"), "--default-signal=INT,QUIT"] : [];
    const ended = await this.watch.begin(policy, argv.join(" "));
    const starting = this.inSandbox(policy, launcher, async ({ start }) =>
      whenReady(await start(`${READY}; "$@"; exit`, [...signals, ...argv], { terminal, env })),
    );
    void starting.then(({ exited }) => exited).then(ended, ended);
    return starting;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.running].map((running) => running.kill()));
    await this.watch.close();
  }

  private async enter(policy: Policy, words: string): Promise<Launcher> {
    for (const path of words.match(/(?<=["'])\/tmp\/[^"'/\n]+|(?<![\w./-])\/tmp\/[^\s"'`/;&|<>()]+/g) ?? [])
      policy.site.borrow(path);
    const launcher = await this.launcher(policy);
    this.recorded ??= this.record(policy, policy.site.confined ? launcher : UNCONFINED);
    await this.recorded;
    return launcher;
  }

  /** Any program's socket can go between the plan and the mounts. Nothing has run then, so it plans again. */
  private async inSandbox<T>(policy: Policy, launcher: Launcher, job: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    for (let launches = 1; ; launches++) {
      const sandbox = await this.sandbox(policy, launcher);
      try {
        return await job(sandbox);
      } catch (error) {
        if (codeOf(error) !== "sandbox" || launches === MAX_LAUNCHES || !sandbox.isStale()) throw error;
        sandbox.key = "";
      }
    }
  }

  private async record(policy: Policy, { standing }: Launcher): Promise<void> {
    const { sandbox: mode = "workspace-write", allowNetwork, addDirs = [] } = this.host.settings;
    const session = this.host.session();
    const { complete } = await this.watch.survey(policy);
    if (policy.guards.isOwnSource)
      session.notice("This workspace holds the Sworn that is running, so what is built here runs outside the sandbox.");
    if (!complete)
      session.notice(`Git hooks and settings are guarded only in the first ${MAX_FOLDERS} folders of ${policy.root}.`);
    const body = { ...standing, network: standing.network && !allowNetwork, guards: standing.guards && complete };
    const write = mode === "read-only" ? [] : [this.host.cwd, ...addDirs];
    session.main.append({ kind: "workspace.walls", body: { ...body, mode, write } });
    await session.commit();
  }

  private async launcher(policy: Policy): Promise<Launcher> {
    if (!policy.confined) return UNCONFINED;
    this.chosen ??= this.choose(policy).catch((error) => {
      this.chosen = undefined;
      throw error;
    });
    return this.chosen;
  }

  /** The shell that proves a launcher is kept. */
  private async choose(policy: Policy): Promise<Launcher> {
    // A fault here is no launcher's.
    await this.watch.survey(policy);
    if (policy.globs.length) await matchesOf(policy);
    this.refusals.length = 0;
    const attempt = (launcher: Launcher) =>
      this.inSandbox(policy, launcher, ({ shells }) => shells.warm()).catch((error) => {
        throw this.closed ? closed() : error;
      });
    return choose(policy.site, this.locate, attempt, this.refusals);
  }

  private async sandbox(policy: Policy, launcher: Launcher): Promise<Sandbox> {
    const found = await this.watch.survey(policy);
    if (this.closed) throw closed();
    const matches = policy.globs.length ? await matchesOf(policy) : [];
    const { site } = policy;
    const programs = [process.execPath, ...this.path()];
    if (!this.sandboxes.size) for (const path of [...programs, this.host.env.TMPDIR ?? ""]) site.borrow(path);
    if (performance.now() > this.served.until) this.served = { paths: sockets(policy), until: performance.now() + 500 };
    const served = this.served.paths.filter((path) => policy.shows(path));
    // A mount is lost when its file is replaced from outside, as editors and `git config` do.
    const mounted = [...policy.rules, ...found.guards].map(({ path }) => path);
    const watched = [...mounted, ...policy.hidden, ...matches, ...served, ...downloads(site.cache)];
    const keyNow = () => [launcher.standing.by, site.borrowed.size, ...matches, ...watched.map(identity)].join();
    const old = this.sandboxes.get(policy);
    if (old?.key === keyNow()) return old;
    void old?.shells.retire();

    const plan = policy.confined ? planFor(policy, found, matches, served, programs) : undefined;
    const walls = plan ? launcher.wrap(plan) : [];
    const start: Sandbox["start"] = async (script, words, { env, terminal }, realPipe) => {
      const network = policy.network ? [] : await this.network(launcher);
      const bash = this.locate("bash");
      const launch = {
        bash,
        argv: [...network, ...walls, bash, "--norc", "-pc", `${ENTER}; ${script}`, "bash", ...words],
        env: { PATH: SYSTEM.join(":"), SWORN_PRELUDE: prelude(policy, plan?.temp, env) },
      };
      return this.own(terminal ? await startOnTerminal(launch, terminal) : startPiped(launch, realPipe));
    };
    // Landlock alone also names all that lies beside a hidden path.
    const granted = launcher.standing.by === "landlock" ? walls.filter((word) => word.startsWith("/")) : [];
    const named = [...granted, ...(plan?.mounts ?? []).map(({ source }) => source)];
    const sources = named.map((source) => [source, identity(source)] as const);
    const isStale = () => sources.some(([source, was]) => !was || was !== identity(source));
    const sandbox = { key: keyNow(), isStale, start, shells: new Shells(() => start(DRIVER, [], {}, true)) };
    this.sandboxes.set(policy, sandbox);
    return sandbox;
  }

  /** The words that join the session's network namespace. A process that waits for its input to end keeps it alive. */
  private network(launcher: Launcher): Promise<string[]> {
    const hold = async (holder: string[]) => {
      const [bash, nsenter] = [this.locate("bash"), this.locate("nsenter")];
      const argv = [...holder, this.locate("sh"), "-c", "echo $$; read _"];
      const held = this.own(startPiped({ bash, argv, env: { PATH: SYSTEM.join(":") } }));
      void held.exited.then(() => this.networks.delete(launcher));
      for await (const pid of held.stdout)
        return [nsenter, "--preserve-credentials", "-U", "-n", "-t", String(pid).trim()];
      throw await launchFailure(held);
    };
    const words = this.networks.get(launcher) ?? (launcher.holder ? hold(launcher.holder) : Promise.resolve([]));
    this.networks.set(launcher, words);
    return words;
  }

  private own(started: Process): Process {
    if (this.closed) {
      void started.kill();
      throw closed();
    }
    this.running.add(started);
    void started.exited.then(started.kill).then(() => this.running.delete(started));
    return started;
  }

  private path = (): string[] => (this.host.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));

  private locate = (name: string): string => {
    for (const folder of [...SYSTEM, ...this.path()]) {
      const path = join(folder, name);
      if (existsSync(path) && (SYSTEM.includes(folder) || !isUnder(realPath(path), realPath(this.host.cwd))))
        return path;
    }
    throw new SwornError("sandbox", `${name} is not installed.`);
  };
}
