// Every session's chain of grants, and the ledgers that they share.
import { randomBytes } from "node:crypto";
import { SwornError } from "../../core/errors.ts";
import { emptyLedger, type Ledger } from "../../core/ledger.ts";
import { Refusal } from "../../plugin/notary-api.ts";
import { primitives } from "../../plugin/primitives.ts";
import { type Grant, parseNotarial, type Statement } from "../../proof/notarial.ts";
import type { Folder, Sign } from "./folder.ts";
import { OpenGrant } from "./grant.ts";
import { Journal } from "./journal.ts";
import type { NotarySettings } from "./settings.ts";

type Entry = { grant: string } | { statement: string };

export interface Link {
  grant: Grant;
  note: string;
  statement?: Statement & { note: string; durable?: Promise<unknown> };
  open?: OpenGrant;
}

/** The chains by session, as the folder holds them. */
export function readChains(folder: Folder) {
  const journal = new Journal<Entry>(folder.at("grants.jsonl"));
  const chains = new Map<string, Link[]>();
  const links = new Map<string, Link>();
  /** A grant that was never used gives way to another with the same predecessor. */
  function add(link: Link): void {
    const chain = chains.get(link.grant.session) ?? [];
    const replaced = chain.at(-1)?.statement ? undefined : chain.pop();
    if (replaced) links.delete(replaced.grant.id);
    if (replaced?.open) replaced.open.closed = true;
    chains.set(link.grant.session, [...chain, link]);
    links.set(link.grant.id, link);
  }
  for (const { entry } of journal.read()) {
    const note = "grant" in entry ? entry.grant : entry.statement;
    const grant = parseNotarial(primitives, "grant", note)?.fields;
    const statement = grant ? undefined : parseNotarial(primitives, "statement", note)?.fields;
    const closed = links.get(statement?.grant ?? "");
    if (grant) add({ grant, note });
    else if (statement && closed) closed.statement = { ...statement, note };
    else throw new SwornError("storage", `${folder.at("grants.jsonl")} is damaged. Restore it from a backup.`);
  }
  return { journal, chains, links, add };
}

export class Book {
  private readonly stored: ReturnType<typeof readChains>;
  private readonly clients = new Map<string, Ledger>();
  private readonly total: Ledger;

  constructor(
    private readonly folder: Folder,
    private readonly settings: NotarySettings,
    private readonly sign: Sign,
  ) {
    this.stored = readChains(folder);
    this.total = { ...emptyLedger(), ceiling: settings.totalBudget };
    for (const link of this.links) {
      const { grant, statement } = link;
      if (!statement) link.open = this.start(grant);
      const spent = statement ? BigInt(statement.total) - BigInt(grant.spent) : 0n;
      for (const ledger of [this.ledgerOf(grant.client), this.total]) ledger.spent += spent;
    }
  }

  get links(): Link[] {
    return [...this.stored.links.values()];
  }

  chainOf = (session: string): Link[] => this.stored.chains.get(session) ?? [];

  private ledgerOf(client: string): Ledger {
    const ledger = this.clients.get(client) ?? { ...emptyLedger(), ceiling: this.settings.clientBudget };
    this.clients.set(client, ledger);
    return ledger;
  }

  private start(grant: Grant): OpenGrant {
    const ceiling = grant.ceiling === undefined ? undefined : BigInt(grant.ceiling);
    const session = { ...emptyLedger(), ceiling, spent: BigInt(grant.spent) };
    const path = this.folder.at("calls", `${grant.id}.jsonl`);
    return new OpenGrant(grant, [session, this.ledgerOf(grant.client), this.total], this.sign, path);
  }

  find(client: string, id: string): Link {
    const link = this.stored.links.get(id);
    if (link?.grant.client === client) return link;
    throw new Refusal("bad_request", "It gave this client no such grant. Fork the session to go on with this notary.");
  }

  async open(client: string, asked: Pick<Grant, "session" | "key" | "previous" | "ceiling">): Promise<string> {
    const chain = this.chainOf(asked.session);
    const last = chain.at(-1);
    if (last && last.grant.client !== client) throw new Refusal("auth", "That session belongs to another client.");
    // A crash can keep a grant from the record, but then no call was made under it.
    const before = chain.at(last?.open?.calls === 0 ? -2 : -1);
    if (before?.open || before?.grant.id !== asked.previous) {
      const cause = last ? "Its record does not end with the session's last grant" : "It began at another notary";
      throw new Refusal("bad_request", `This session cannot go on here. ${cause}. Fork it, or start a new one.`);
    }
    const { sessionBudget, clientBudget, totalBudget } = this.settings;
    const wanted = asked.ceiling === undefined ? undefined : BigInt(asked.ceiling);
    const ceilings = [wanted, sessionBudget, clientBudget, totalBudget].filter((amount) => amount !== undefined);
    const grant: Grant = {
      id: randomBytes(16).toString("hex"),
      session: asked.session,
      key: asked.key,
      client,
      previous: asked.previous,
      spent: before?.statement?.total ?? "0",
      ceiling: ceilings.sort((a, b) => Number(a - b))[0]?.toString(),
      time: Date.now(),
    };
    const note = this.sign("grant", grant);
    const { durable } = this.stored.journal.append({ grant: note });
    this.stored.add({ grant, note, open: this.start(grant) });
    await durable;
    return note;
  }

  /** Undefined while the client lacks a receipt. A grant has one statement, however often it is asked for. */
  async close(link: Link, { recorded, size, root }: { recorded: number; size: number; root: string }) {
    const { open } = link;
    open?.forget(recorded);
    if (open?.settled && open.calls === recorded) {
      const total = String(open.ledgers[0].spent);
      const statement = { grant: link.grant.id, calls: open.calls, total, size, root, time: Date.now() };
      const note = this.sign("statement", statement);
      link.statement = { ...statement, note, durable: this.stored.journal.append({ statement: note }).durable };
      open.closed = true;
      link.open = undefined;
    }
    await link.statement?.durable;
    return link.statement?.note;
  }
}
