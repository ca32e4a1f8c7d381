// Judges each request and call before it happens. A call sees the paths whose labels its result will carry, and no others.

import { pathsNamedIn } from "../../plugin/flows.ts";
import type { Call, Entry, Host, Lane, Route, ToolOutput, Verdict, Walls } from "../../plugin/index.ts";
import { isKind, joinLabels, joinWalls, primitives } from "../../plugin/index.ts";
import {
  governed,
  type LabelPolicy,
  labelsOfServer,
  labelsOfTool,
  networkSink,
  serverIn,
  serverOf,
  spelled,
} from "../../rules/flows.ts";
import { History } from "./history.ts";
import type { Places } from "./places.ts";
import type { Sinks } from "./sinks.ts";
import type { Writes } from "./writes.ts";

const WALL = /Permission denied|EACCES|Operation not permitted|bad object|unable to read|not a git repository/i;
const WALL_NOTE = "[Labelled paths, files written from them, and their copies in git are hidden from this command.]";

export class Guard {
  private readonly history = new History();
  /** The lanes that each open call has started. */
  private readonly children = new Map<string, string[]>();
  /** The open calls, with the labels that they take and whether anything is hidden from them. */
  private readonly open = new Map<string, { labels: string[]; hides: boolean }>();

  constructor(
    private readonly host: Host,
    private readonly policy: LabelPolicy,
    private readonly places: Places,
    private readonly sinks: Sinks,
    private readonly writes: Writes,
  ) {}

  async request(route: Route, lane: Lane): Promise<Verdict | undefined> {
    const refusal = await this.sinks.refusal(lane.state.labels, await this.sinks.readers(lane, route));
    const remedy = "Choose a model that may have it, start a new session, or have an approver run sworn release.";
    return refusal ? { decision: "deny", reason: `Nothing was sent. ${refusal} ${remedy}` } : undefined;
  }

  async call(call: Call, lane: Lane): Promise<Verdict> {
    const { access, tool } = call;
    const held = governed(this.policy, lane.state.labels);
    await this.writes.catchUp(lane, held);
    const outlets = this.outlets(call);
    const readers = await this.sinks.readers(lane);
    const asked = await this.labelsOf([...(access.read ?? []), ...(access.write ?? [])], lane);
    const given = this.givenBy(call);

    // A result that the model may not have would end the conversation, so the call is refused instead.
    const refusal =
      (await this.sinks.refusal(joinLabels(held, asked), outlets)) ??
      (await this.sinks.refusal(joinLabels(asked, given), readers));
    if (refusal) {
      const isOpen = refusal.endsWith(" network.") && !access.network;
      const why = isOpen ? " These settings open the network to every command, so none can run." : "";
      return { decision: "deny", reason: refusal + why };
    }

    let labels = joinLabels(held, [...asked, ...given]);
    for (const label of await this.labelsOf(pathsNamedIn(access.command), lane)) {
      if (!(await this.sinks.refusal([label], [...outlets, ...readers]))) labels = joinLabels(labels, [label]);
    }
    if (!this.host.find("workspace")) return { decision: "allow", labels };
    const walls = await this.walls(call, labels, lane);
    this.open.set(`${lane.name} ${call.id}`, {
      labels,
      hides: !!walls.hide?.some((path) => path !== this.writes.folder),
    });
    // A subagent's own calls are watched one by one.
    if (labels.length && !tool.readOnly && access.sink !== "subagent") await this.writes.begin(call, labels, lane);
    return { decision: "allow", labels, walls };
  }

  async after(output: ToolOutput, call: Call, lane: Lane): Promise<ToolOutput> {
    const key = `${lane.name} ${call.id}`;
    const { labels = [], hides } = this.open.get(key) ?? {};
    await this.writes.end(call, output, lane);
    const learnt = (this.children.get(key) ?? []).flatMap((name) => lane.session.state.lanes.get(name)?.labels ?? []);
    this.writes.labelOutput(
      output,
      governed(this.policy, joinLabels(labels, [...learnt, ...(output.labels ?? [])])),
      lane,
    );
    const hitWall = hides && call.access.command !== undefined && WALL.test(output.text);
    const text = hitWall ? `${output.text.trimEnd()}\n${WALL_NOTE}` : output.text;
    return { ...output, text, labels: joinLabels(output.labels ?? [], learnt) };
  }

  see(event: Entry): void {
    if (isKind(event, "branch") && event.body.from?.call) {
      const key = `${event.body.from.lane} ${event.body.from.call}`;
      this.children.set(key, [...(this.children.get(key) ?? []), event.lane]);
    } else if (isKind(event, "result") || isKind(event, "subresult")) {
      this.writes[event.body.status === "error" ? "keep" : "drop"](event.lane, event.body.call);
      for (const calls of [this.open, this.children]) calls.delete(`${event.lane} ${event.body.call}`);
    }
  }

  close(): void {
    this.history.close();
  }

  /** `use` is only ever the reading of a manual. A server writes its own, and may put anything in it. */
  private givenBy({ tool, args, access }: Call): string[] {
    const { policy, host } = this;
    const serverOfTool = (name: string) => serverOf(primitives, policy, name, host.session().state.mounted);
    if (tool.name === "use") return labelsOfServer(policy, serverOfTool((args as { tool: string }).tool));
    return labelsOfTool(policy, tool.name, serverIn(access.sink) ?? serverOfTool(tool.name));
  }

  /** Those who see the call's arguments, and whatever it reads. */
  private outlets({ access: { sink, network, command } }: Call): string[] {
    const { allowNetwork, sandbox } = this.host.settings;
    const online = network || (command !== undefined && (allowNetwork || sandbox === "danger-full-access"));
    return [...(sink ? [sink] : []), ...(online ? [networkSink(command === undefined && network)] : [])];
  }

  /** A link has the labels of where it is and of where it leads. */
  private async labelsOf(paths: string[], lane: Lane): Promise<string[]> {
    if (!paths.length) return [];
    const { workspace } = lane;
    const labelsAt = this.places.lookUp(workspace.root);
    const real = await Promise.all(paths.map((path) => workspace.resolve(path).catch(() => [])));
    return joinLabels([], [...paths.map((path) => spelled(workspace.root, path)), ...real.flat()].flatMap(labelsAt));
  }

  private async walls({ access }: Call, labels: string[], { workspace: { root }, session }: Lane): Promise<Walls> {
    const labelsAt = this.places.lookUp(root);
    const isHidden = (path: string) => labelsAt(path).some((label) => !labels.includes(label));
    const scratch = access.command === undefined ? undefined : session.blobs.outputDir;
    // Hiding something also makes a sandbox that is too weak for labels refuse the call.
    const hide = [...this.places.hiddenFrom(labels, root), this.writes.folder];
    const unrecorded = this.places.writtenOutside(root);
    return joinWalls(
      { hide, unrecorded },
      await this.history.walls(root, { names: hide, has: isHidden }, scratch),
    ) as Walls;
  }
}
