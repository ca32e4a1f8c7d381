// A workflow's calls. Results reach the script in the order of the record, so a replay takes the same path as the
// first run did, and a call's number is the same both times however the calls raced.
import { usualName } from "../../core/arguments.ts";
import { type AsOf, isKind, type Lane, oneLine, type Result } from "../../plugin/index.ts";
import type { Delivery, InnerCall } from "./protocol.ts";

const POOL_SIZE = 64;

export class InnerCalls {
  readonly finished: (InnerCall & Pick<Result, "status">)[] = [];
  /** The stamps of all that it read. A result without one is of unknown age. */
  readonly inputs: AsOf[] = [];
  private readonly open = new Map<number, InnerCall>();
  private readonly queued: { call: InnerCall; exclusive: boolean }[] = [];
  private readonly running = new Set<Promise<unknown>>();
  private readonly results: Delivery[];
  private readonly recorded: Set<number>;
  private readonly exclusives = new Map<string, Promise<boolean>>();
  private barred = false;
  private failure?: unknown;

  constructor(
    private readonly lane: Lane,
    private readonly id: string,
  ) {
    const isOurs = (call: string) => call.startsWith(`${id}/`);
    const isReplay = [...lane.state.subcalls.keys()].some(isOurs);
    const past = isReplay ? lane.session.state.events.slice(lane.state.turn?.seq) : [];
    this.results = past
      .filter((event) => isKind(event, "subresult"))
      .filter((event) => event.lane === lane.name && isOurs(event.body.call))
      .map(({ body }) => this.deliveryOf(body));
    this.recorded = new Set(this.results.map(({ n }) => n));
  }

  async add(calls: InnerCall[]): Promise<void> {
    for (const call of calls) {
      this.open.set(call.n, call);
      if (!this.recorded.has(call.n)) this.queued.push({ call, exclusive: await this.isExclusive(call.tool) });
    }
    this.pump();
  }

  /** The next result, or undefined when no call is open. */
  async next(): Promise<Delivery | undefined> {
    while (!this.results.length && this.running.size) await Promise.race(this.running);
    if (this.failure) throw this.failure;
    const result = this.results.shift();
    const call = result && this.open.get(result.n);
    if (call) this.finished.push({ ...call, args: oneLine(JSON.stringify(call.args)), status: result.status });
    if (result) this.open.delete(result.n);
    return result;
  }

  /** Lets no more calls start, and returns how many that leaves out. */
  dropQueued(): number {
    return this.queued.splice(0).length;
  }

  private deliveryOf({ call, status, text, asOf }: Result): Delivery {
    this.inputs.push(...(asOf?.length ? asOf : [{ source: "" }]));
    return { n: Number(call.slice(this.id.length + 1)), status, text };
  }

  /** As among a reply's calls, one with effects runs alone unless its tool says otherwise. */
  private pump(): void {
    for (let first = this.queued[0]; first && !this.barred && !this.lane.signal.aborted; first = this.queued[0]) {
      if (this.running.size >= (first.exclusive ? 1 : POOL_SIZE)) return;
      const { n, tool, args } = first.call;
      this.barred = first.exclusive;
      this.queued.shift();
      const slot: Promise<unknown> = this.lane
        .call(tool, args, `${this.id}/${n}`)
        .then((result) => this.results.push(this.deliveryOf(result)))
        .catch((error) => {
          this.failure = error;
          this.dropQueued();
        })
        .then(() => {
          this.running.delete(slot);
          this.barred = false;
          this.pump();
        });
      this.running.add(slot);
    }
  }

  private isExclusive(name: string): Promise<boolean> {
    const look = async () => {
      const usual = usualName(name);
      const entry = this.lane.session.tools.find((each) => each.name === usual || name.startsWith(`${each.name}__`));
      const tool = entry && "load" in entry ? await entry.load(entry.group ? name : usual) : entry;
      return !(tool?.parallel ?? tool?.readOnly);
    };
    // The call itself reports a tool that cannot load.
    const known = this.exclusives.get(name) ?? look().catch(() => true);
    this.exclusives.set(name, known);
    return known;
  }
}
