// The ledger of a batch on one machine. It is in Sworn's data folder, where no task can reach it.
import { EventEmitter, once, setMaxListeners } from "node:events";
import { dirname } from "node:path";
import { makeFolder, syncData, syncFolders } from "../../plugin/disk.ts";
import type { BatchLedger, Limits } from "./allowance.ts";
import { openJournal } from "./journal.ts";

/** A claim's first amount is its reserve, and its second its charge. */
type Line = { claim: string; amount: string } | { began: string } | { ceiling?: string; rate?: number };

export class FileLedger implements BatchLedger {
  private used = 0n;
  private nextCall = 0;
  private readonly live = new Map<string, bigint>();
  private readonly begun = new Set<string>();
  private readonly changes = new EventEmitter();
  limits: Limits = {};

  private constructor(private readonly journal: ReturnType<typeof openJournal<Line>>) {
    setMaxListeners(0, this.changes);
    const amounts = new Map<string, string>();
    for (const line of journal.lines.splice(0)) {
      if ("claim" in line) amounts.set(line.claim, line.amount);
      else if ("began" in line) this.begun.add(line.began);
      else this.limits = { ceiling: line.ceiling === undefined ? undefined : BigInt(line.ceiling), rate: line.rate };
    }
    for (const amount of amounts.values()) this.used += BigInt(amount);
  }

  /** A limit that is not given stays as the last run had it. */
  static async open(path: string, given: Limits): Promise<FileLedger> {
    const folders = makeFolder(dirname(path));
    const ledger = new FileLedger(openJournal<Line>(path));
    const { ceiling = ledger.limits.ceiling, rate = ledger.limits.rate } = given;
    ledger.limits = { ceiling, rate };
    ledger.journal.add({ ceiling: ceiling?.toString(), rate });
    await syncFolders(folders);
    return ledger;
  }

  /** Resolves to whether the session may exist already. */
  async begin(session: string): Promise<boolean> {
    if (this.begun.has(session)) return true;
    this.journal.add({ began: session });
    await syncData(this.journal.file);
    return false;
  }

  async nextSlot(): Promise<number> {
    const now = performance.now();
    const slot = Math.max(now, this.nextCall);
    this.nextCall = slot + 60_000 / (this.limits.rate as number);
    return slot - now;
  }

  async reserve(claim: string, least: bigint, most: bigint) {
    const { ceiling } = this.limits;
    const amount = ceiling === undefined || ceiling - this.used > most ? most : ceiling - this.used;
    if (amount < most && this.live.size) return "wait";
    if (amount < least) return undefined;
    this.journal.add({ claim, amount: String(amount) });
    this.used += amount;
    this.live.set(claim, amount);
    if (ceiling !== undefined) await syncData(this.journal.file);
    return amount;
  }

  async changed(signal: AbortSignal): Promise<void> {
    if (this.live.size) await once(this.changes, "settled", { signal });
  }

  async settle(claim: string, charge: bigint): Promise<void> {
    this.journal.add({ claim, amount: String(charge) });
    this.used += charge - (this.live.get(claim) ?? 0n);
    this.abandon(claim);
  }

  abandon(claim: string): void {
    this.live.delete(claim);
    this.changes.emit("settled");
  }

  async spent(): Promise<bigint> {
    return [...this.live.values()].reduce((rest, reserve) => rest - reserve, this.used);
  }
}
