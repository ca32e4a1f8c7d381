// The policy's sinks, with the releases that approvers have signed.

import type { Flows } from "../../plugin/flows.ts";
import { type Host, type Lane, primitives, type Route, SwornError } from "../../plugin/index.ts";
import { notaryOf } from "../../plugin/notary.ts";
import { barred, type LabelPolicy, sinksOfRequest } from "../../rules/flows.ts";
import { openRelease, releasesIn } from "../../rules/release.ts";
import type { Registry } from "./registry.ts";

export class Sinks implements Flows {
  constructor(
    private readonly host: Host,
    private readonly policy: LabelPolicy,
    private readonly registry: Registry,
  ) {}

  async barred(labels: readonly string[], sink: string, session?: Parameters<Flows["barred"]>[2]): Promise<string[]> {
    if (!barred(this.policy, labels, sink).length) return [];
    const releases = await releasesIn(primitives, session ?? this.running(), this.policy.approvers);
    return barred(this.policy, labels, sink, releases);
  }

  /** Why the labels may not go to one of the sinks, if they may not. */
  async refusal(labels: readonly string[], sinks: readonly string[]): Promise<string | undefined> {
    for (const sink of sinks) {
      const stopped = await this.barred(labels, sink);
      if (stopped.length) return `Data labelled ${stopped.join(", ")} may not go to ${sink}.`;
    }
    return undefined;
  }

  /** Those who see a lane's conversation. */
  async readers(lane: Lane, given?: Route): Promise<string[]> {
    const route = given ?? (lane.state.turn && lane.state.route) ?? (await lane.chosenRoute());
    return [...sinksOfRequest(route, lane.parent !== undefined), ...(notaryOf(this.host) ? ["notary"] : [])];
  }

  async whyNotShown(labels: readonly string[], lane: Lane): Promise<string | undefined> {
    return this.refusal(labels, await this.readers(lane));
  }

  async release(text: string): Promise<string> {
    const session = this.host.session();
    const note = `${text.replaceAll("\r\n", "\n").trim()}\n`;
    const found = await openRelease(primitives, note, session.id, this.policy.approvers);
    if (!found.ok) throw new SwornError("denied", `The release was not recorded, because ${found.cause}.`);
    const { labels, sink, files = [] } = found.release;
    const unknown = files.find((file) => !this.registry.files().has(file));
    if (unknown) throw new SwornError("usage", `${unknown} took no label by being written. /labels lists what did.`);
    session.main.append({ kind: "labels.release", body: { note } });
    await session.commit();
    this.registry.add(files.map((freed) => ({ freed, labels })));
    const what = [sink && `to ${sink}`, files.length && `from ${files.join(", ")}`].filter(Boolean).join(" and ");
    return `${found.approver} released ${labels.join(", ")} ${what} in session ${session.id}.`;
  }

  private running() {
    const { id, state } = this.host.session();
    return { id, events: state.byKind["labels.release"] ?? [] };
  }
}
