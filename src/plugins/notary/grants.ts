// Keeps a session's record in step with the notary: its grants, the receipts that it missed, and the statements.
import { type Draft, type Entry, type Host, isKind, primitives, SwornError } from "../../plugin/index.ts";
import type { Delivery, Missed, NotaryClient } from "../../plugin/notary-api.ts";
import { type Notarial, parseNotarial } from "../../proof/notarial.ts";
import { checked } from "./delivery.ts";

/** A cancel or an exit waits no longer than this for a notary that has gone silent. */
const RECOVERY_TIMEOUT_MS = 3_000;

interface Open {
  id: string;
  /** Every receipt numbered below this is on disk, so the notary may forget its outcome. */
  recorded: number;
  /** The numbers above that which are on disk too. */
  ahead: Set<number>;
}

function read<T extends keyof Notarial>(type: T, note: unknown): Notarial[T] {
  const parsed = parseNotarial(primitives, type, note);
  if (!parsed) throw new SwornError("unavailable", `The notary's ${type} is malformed.`);
  return parsed.fields;
}

export class Grants {
  /** The grant that the record has no statement for. */
  open?: Open;
  /** Requests that ended with no word from the notary, which may yet hold a receipt for them. */
  readonly lost = new Set<number>();
  private last?: string;
  private opening?: Promise<void>;

  constructor(
    private readonly host: Host,
    private readonly client: NotaryClient,
  ) {}

  /** Reads where the record stands, and fetches what a crash kept from it. */
  async resume(): Promise<void> {
    const { byKind } = this.host.session().state;
    const grant = byKind["notary.grant"]?.at(-1);
    if (!grant) return;
    this.last = read("grant", grant.body.note).id;
    if ((byKind["notary.statement"]?.at(-1)?.seq ?? 0) > grant.seq) return;
    this.open = { id: this.last, recorded: 0, ahead: new Set() };
    for (const receipt of byKind["notary.receipt"] ?? []) if (receipt.seq > grant.seq) this.committed(receipt);
    await this.catchUp();
  }

  committed(event: Entry): void {
    const { open } = this;
    if (!open || !isKind(event, "notary.receipt")) return;
    open.ahead.add(read("receipt", event.body.note).number);
    while (open.ahead.delete(open.recorded)) open.recorded++;
  }

  /** Resolves once this run has a grant of its own. */
  async prepare(): Promise<void> {
    this.opening ??= this.openGrant().catch((error) => {
      this.opening = undefined;
      throw error;
    });
    await this.opening;
    for (const request of [...this.lost]) {
      if (this.lost.delete(request)) await this.catchUp(request).catch(() => this.lost.add(request));
    }
  }

  private async openGrant(): Promise<void> {
    await this.close();
    const { id, state, main } = this.host.session();
    const { ceiling } = state.ledger;
    const asked = { session: id, key: state.key, previous: this.last, ceiling: ceiling?.toString() };
    const { note } = await this.client.ask<{ note: string }>("grants", asked);
    const grant = read("grant", note);
    main.append({ kind: "notary.grant", body: { note, url: this.client.base } });
    if (grant.ceiling && grant.ceiling !== asked.ceiling) {
      main.append({ kind: "budget", body: { ceiling: grant.ceiling } });
    }
    this.last = grant.id;
    this.open = { id: grant.id, recorded: 0, ahead: new Set() };
  }

  /** Has the notary stop one request, or all, and hand over its receipts. */
  recover({ id, recorded }: Open, request?: number, cancelled?: boolean): Promise<Missed> {
    return this.client.ask<Missed>(`grants/${id}/recover`, { recorded, request, cancelled }, RECOVERY_TIMEOUT_MS);
  }

  private async catchUp(request?: number): Promise<void> {
    const { open } = this;
    if (!open) return;
    const { deliveries, statement } = await this.recover(open, request);
    for (const delivery of deliveries)
      if (!open.ahead.has(read("receipt", delivery.note).number)) this.record(delivery);
    if (statement) this.recordStatement(statement);
  }

  /** The outcome takes its usual place if its request is still open, and otherwise stands beside the conversation. */
  private record(delivery: Delivery): void {
    const session = this.host.session();
    const { receipt, drafts } = checked(delivery);
    const [outcome, note] = drafts;
    const lane = session.state.lanes.get(session.state.events[receipt.request]?.lane ?? "");
    if (!lane) {
      throw new SwornError(
        "tampered",
        `The notary has a receipt for event ${receipt.request}, which the record lacks.`,
      );
    }
    const late = { ...outcome, kind: "notary.outcome", labels: lane.labels } as Draft;
    session.append(lane.name, lane.pending?.seq === receipt.request ? outcome : late);
    session.append(lane.name, note);
  }

  private recordStatement(note: string): void {
    read("statement", note);
    this.host.session().main.append({ kind: "notary.statement", body: { note } });
    this.open = undefined;
  }

  async close(): Promise<void> {
    if (!this.open) return;
    const session = this.host.session();
    // The notary signs only once the record holds every receipt, so a second try follows a catching up.
    for (const isLastTry of [false, true]) {
      const { size, root } = await session.commit();
      if (!this.open) return;
      const { id, recorded } = this.open;
      const fields = { recorded, size, root };
      const { note } = await this.client.ask<{ note?: string }>(`grants/${id}/close`, fields, RECOVERY_TIMEOUT_MS);
      if (note) return this.recordStatement(note);
      if (!isLastTry) await this.catchUp();
    }
    throw new SwornError("tampered", "The notary has receipts that this record lacks, so it was cut or rolled back.");
  }
}
