// A workspace on another Linux machine, over anything that can start a program there with a pipe each way.
import { createHash, randomUUID } from "node:crypto";
import { type ExecOptions, type Process, type SpawnOptions, SwornError, type Walls } from "../core/index.ts";
import type { Host, Parts } from "./parts.ts";
import { type Commands, type Place, workspaceAt } from "./place.ts";
import { CONTROL, Control, OWNER } from "./remote-control.ts";
import { DRIVER, READY, Shells, shellQuote, UNATTENDED, whenReady } from "./shells.ts";
import type { Standing } from "./walls.ts";

export interface Transport {
  by: Standing["by"];
  /** The machine, for messages and the record. */
  name: string;
  root: string;
  /** Whether commands there reach the network. */
  online: boolean;
  /** Whether a missing root is made. Otherwise it is taken for a mistake. */
  makesRoot?: boolean;
  /** Runs a line in a shell there. `kill` need only hang up. */
  start(line: string): Promise<Process>;
  close(): Promise<void>;
}

/** The script comes as input, so that no login shell has to quote it. */
const BOOT = `bash -lc 'IFS= read -rd "" script; eval "$script"'`;
/** Starts a session of its own. Its group ends with it, since a child that held its output would keep the channel open. */
const ALONE = ["setsid", "-w", "bash", "-c", `"$@"; status=$?; trap '' TERM; kill -TERM 0; exit $status`, "sworn"];
const PARTING_MS = 5000;

const words = (list: string[]) => list.map(shellQuote).join(" ");

/** `script` gives the program a terminal, and `stty` its size. */
const onTerminal = (argv: string[], { columns, rows }: NonNullable<SpawnOptions["terminal"]>) => {
  const line = `stty cols ${columns} rows ${rows}; exec ${words(argv)}`;
  return ["env", "SHELL=/bin/sh", "script", "-qfec", line, "/dev/null"];
};

interface Link {
  control: Control;
  process: Process;
  owner: string;
  shells: Map<Walls, Shells>;
}

class Remote implements Place, Commands {
  readonly commands = this;
  readonly name: string;
  readonly root: string;
  readonly online: boolean;
  private link?: Promise<Link>;
  private recorded?: Promise<unknown>;
  private started = 0;
  private closed = false;

  constructor(
    private readonly host: Host,
    private readonly transport: Transport,
  ) {
    this.name = transport.name;
    this.root = transport.root.replace(/(?<=.)\/+$/, "");
    this.online = transport.online;
  }

  realPath = async (path: string) => (await this.connect()).control.realPath(path);
  stat = async (path: string) => (await this.connect()).control.stat(path);
  list = async (path: string) => (await this.connect()).control.list(path);
  write = async (path: string, bytes: Uint8Array) => (await this.connect()).control.write(path, bytes);
  remove = async (path: string) => (await this.connect()).control.remove(path);

  async *read(path: string) {
    yield* (await this.connect()).control.read(path);
  }

  async exec(command: string, options: ExecOptions, walls: Walls, root: string) {
    const link = await this.enter(walls);
    const shells = link.shells.get(walls) ?? new Shells(() => this.run(link, ["bash", "-c", DRIVER], root, walls.env));
    link.shells.set(walls, shells);
    return shells.exec(command, options);
  }

  async spawn(argv: string[], { env, terminal }: SpawnOptions, walls: Walls, root: string) {
    const link = await this.enter(walls);
    if (!terminal) return this.run(link, argv, root, { ...walls.env, ...env });
    const all = { TERM: "xterm-256color", ...walls.env, ...env };
    const process = await this.run(link, onTerminal(argv, terminal), root, all);
    return { ...process, endInput: () => void process.write("\x04").catch(() => {}) };
  }

  async close(): Promise<void> {
    this.closed = true;
    const link = await this.link?.catch(() => undefined);
    if (link) {
      const timer = setTimeout(link.process.kill, PARTING_MS);
      link.process.endInput();
      await link.control.lost;
      clearTimeout(timer);
    }
    await this.transport.close();
  }

  private async enter({ network }: Walls): Promise<Link> {
    if (network && !this.online) {
      const remedy = "Start a session with --allow-network.";
      throw new SwornError("denied", `${this.name} has no network, and it cannot be opened for one command. ${remedy}`);
    }
    const link = await this.connect();
    this.recorded ??= this.record();
    await this.recorded;
    return link;
  }

  private record(): Promise<unknown> {
    const session = this.host.session();
    const open = { writes: false, reads: false, guards: false, processes: false };
    const body = { by: this.transport.by, machine: this.name, ...open, network: !this.online };
    session.main.append({ kind: "workspace.walls", body: { ...body, mode: "remote", write: ["/"] } });
    const network = this.online ? ", and they have its network" : "";
    session.notice(`Commands run on ${this.name} with no sandbox: they can do all that the account can${network}.`);
    return session.commit();
  }

  private connect(): Promise<Link> {
    if (this.closed) return Promise.reject(new SwornError("closed", "The workspace is closed."));
    if (this.link) return this.link;
    const forget = () => {
      this.link = undefined;
    };
    this.link = this.open();
    this.link.then(({ control }) => control.lost).then(forget, forget);
    return this.link;
  }

  private async open(): Promise<Link> {
    const { root, name } = this;
    const identity = `${this.host.session().state.events[0]?.commitment ?? randomUUID()} ${root}`;
    const session = createHash("sha256").update(identity).digest("hex").slice(0, 24);
    const owner = `${session}-${randomUUID().slice(0, 8)}-`;
    const make = this.transport.makesRoot ? `mkdir -p ${shellQuote(root)}; ` : "";
    const process = await this.launch(`${make}cd ${shellQuote(root)}`, `set -- ${owner}; cd /; ${CONTROL}`);
    const control = new Control(process, name);
    try {
      // A machine that was cut off may still hold processes of this session's last connection.
      const [real] = await Promise.all([control.realPath(root), control.end(`${session}-`)]);
      if (real !== root) throw new SwornError("settings", `${root} is a link on ${name}. Set the root to ${real}.`);
    } catch (error) {
      await process.kill();
      throw error;
    }
    return { control, process, owner, shells: new Map() };
  }

  /** Each program leads a session of its own, and is ended with all that it started. */
  private async run(link: Link, argv: string[], root: string, env: Walls["env"]): Promise<Process> {
    const owner = `${link.owner}${++this.started}-`;
    const variables = Object.entries({ ...UNATTENDED, ...env, [OWNER]: owner }).map((pair) => pair.join("="));
    const process = await this.launch(`cd ${shellQuote(root)}`, `exec env ${words([...variables, ...ALONE, ...argv])}`);
    let ending: Promise<void> | undefined;
    const kill = () => {
      ending ??= link.control.end(owner).then(process.kill, process.kill);
      return ending;
    };
    void link.control.lost.then(process.kill);
    void process.exited.then(() => link.control.end(owner)).catch(() => {});
    return { ...process, kill };
  }

  /** Resolves once `check` has passed there and `script` is about to run. */
  private async launch(check: string, script: string): Promise<Process> {
    const process = await this.transport.start(BOOT);
    process.write(`${check} || exit 125; ${READY}; ${script}\0`).catch(() => {}); // Its output then ends.
    return whenReady(
      process,
      (cause) => new SwornError("unavailable", `Cannot work in ${this.root} on ${this.name}: ${cause}`),
    );
  }
}

/** The parts of a plugin that provides such a workspace. Nothing connects until it is used. */
export function remoteParts(host: Host, transport: Transport): Parts {
  const remote = new Remote(host, transport);
  const { by: type, name: machine, root, online } = transport;
  return {
    provides: { workspace: workspaceAt(remote, host) },
    policy: { type, machine, root, online, sandbox: host.settings.sandbox },
    events: { "workspace.walls": { skippable: true } },
    close: () => remote.close(),
  };
}
