import * as z from "zod/mini";
import {
  type Access,
  type Entry,
  type Host,
  isKind,
  joinLabels,
  SwornError,
  type ToolContext,
  type ToolOutput,
  tool,
  type Workspace,
} from "../../plugin/index.ts";
import { captureText } from "../../plugin/output.ts";
import { asCommand, bytesOf, KEY_NAMES, openLine } from "./keys.ts";
import { Screen, SIZE } from "./screen.ts";

const MAX_OPEN = 16;
const DEFAULT_SECONDS = 10;

const input = z.object({
  name: z.optional(z.string().check(z.maxLength(40))),
  command: z.optional(z.string()),
  text: z.optional(z.string().check(z.maxLength(100_000))),
  keys: z.optional(z.array(z.string()).check(z.maxLength(1000))),
  until: z.optional(z.string()),
  timeout: z.optional(z.number().check(z.minimum(0), z.maximum(600))),
  close: z.optional(z.boolean()),
  network: z.optional(z.boolean()),
  write: z.optional(z.array(z.string())),
  reason: z.optional(z.string()),
});
type Args = z.infer<typeof input>;

interface Open {
  screen: Screen;
  lane: string;
  /** The walls that it was started under, and what it was granted past them. */
  workspace: Workspace;
  granted: Pick<Access, "network" | "write">;
  /** Typed, and not yet entered. */
  line: string;
  /** Those of its earlier results, since the screen may still show them. */
  labels: string[];
  lastCall?: string;
}

/** Text is a line and gets Enter, unless keys are given to follow it. */
function typing({ text, keys }: Args, applicationKeys?: boolean): string {
  const typed = text?.replace(/\r?\n/g, "\r") ?? "";
  if (keys) return typed + keys.map((key) => bytesOf(key, applicationKeys)).join("");
  return text === undefined || typed.endsWith("\r") ? typed : `${typed}\r`;
}

export class Terminals {
  private readonly open = new Map<string, Open>();

  constructor(private readonly host: Host) {}

  readonly tool = tool({
    name: "terminal",
    description:
      `Run an interactive program on a ${SIZE.columns}x${SIZE.rows} terminal, and see its screen. command starts it, ` +
      "sandboxed like bash (network, write and reason go with it). Later calls type text, which is followed by Enter " +
      `unless keys are given, and keys (${KEY_NAMES}). With neither, it only looks. A call returns when the output ` +
      `pauses or, with until, when that text appears; after timeout seconds (${DEFAULT_SECONDS}) at most. ` +
      "close ends it. name tells several apart.",
    input,
    access: (args) => this.access(args),
    run: (args, context) => this.run(args, context),
  });

  observe(event: Entry): void {
    if (!isKind(event, "result") && !isKind(event, "subresult")) return;
    for (const open of this.open.values())
      if (open.lastCall === event.body.call) open.labels = joinLabels(open.labels, event.labels);
  }

  /** Those of one lane, or all. */
  async close(lane?: string): Promise<void> {
    const chosen = [...this.open].filter(([, open]) => lane === undefined || open.lane === lane);
    await Promise.all(chosen.map(([name]) => this.end(name)));
  }

  private access(args: Args): Access {
    const { name = "main", command, network, write, reason } = args;
    const typed = typing(args);
    if (command !== undefined) return { command: `${command}\n${asCommand(typed)}`.trimEnd(), network, write, reason };
    const open = this.open.get(name);
    return open && typed ? { command: asCommand(open.line + typed), ...open.granted, reason } : {};
  }

  private async run(args: Args, context: ToolContext): Promise<ToolOutput> {
    const { name = "main", command, until, timeout = DEFAULT_SECONDS } = args;
    const { lane, signal } = context;
    const open = command === undefined ? this.find(name, context) : await this.start(name, command, args, context);
    const { screen } = open;
    open.lastCall = context.call;
    const typed = typing(args, screen.applicationKeys);
    if (typed && screen.exitCode === undefined) {
      if (open.workspace !== context.workspace)
        throw new SwornError(
          "denied",
          `The walls have changed since terminal ${name} began. Close it and start another.`,
        );
      if (command !== undefined) await screen.settle(undefined, timeout * 1000, signal);
      open.line = openLine(open.line + typed);
      await screen.process.write(typed);
    }
    const settled = (args.close && !typed) || (await screen.settle(until, timeout * 1000, signal));
    const secrets = this.host.find("credentials")?.secrets();
    const { exitCode } = screen;
    const { text, output } = await captureText(screen.look(), { blobs: lane.session.blobs, secrets });
    let state = settled
      ? ""
      : `[${until ? `No "${until}"` : "Still printing"} after ${timeout} seconds. It is still running]`;
    if (exitCode !== undefined || args.close) {
      await this.end(name);
      state = exitCode === undefined ? "[Closed]" : `[It ended with exit code ${exitCode}]`;
    }
    return { text: `${text}\n${state}`.trimEnd(), output, labels: open.labels, details: { name, exitCode } };
  }

  private find(name: string, { lane }: ToolContext): Open {
    const open = this.open.get(name);
    if (open?.lane === lane.name) return open;
    const remedy = "Terminals end when Sworn stops. Start one with command.";
    throw new SwornError("not_found", `You have no terminal ${name}. ${remedy}`);
  }

  private async start(name: string, command: string, { network, write }: Args, { workspace, lane }: ToolContext) {
    const isFree = () => !this.open.has(name) || this.open.get(name)?.screen.exitCode !== undefined;
    const remedy = this.open.get(name)?.lane === lane.name ? "Close it, or give" : "It is another agent's, so give";
    const taken = new SwornError("invalid", `Terminal ${name} is in use. ${remedy} another name.`);
    if (!isFree()) throw taken;
    if (this.open.size >= MAX_OPEN) throw new SwornError("limit", `${MAX_OPEN} terminals are open. Close one first.`);
    const process = await workspace.spawn(["bash", "--norc", "-c", command], { terminal: SIZE });
    // Another lane may have taken the name meanwhile.
    if (!isFree()) throw await process.kill().then(() => taken);
    const granted = { network, write };
    const open: Open = { screen: new Screen(process), lane: lane.name, workspace, granted, line: "", labels: [] };
    this.open.set(name, open);
    return open;
  }

  private async end(name: string): Promise<void> {
    const open = this.open.get(name);
    this.open.delete(name);
    await open?.screen.process.kill();
  }
}
