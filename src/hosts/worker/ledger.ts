// The ledger of a batch on many machines.
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, LEASE_SECONDS } from "../../plugins/postgres/database.ts";
import type { BatchLedger, Limits } from "../batch/allowance.ts";

const LEASE = `interval '${LEASE_SECONDS} seconds'`;
const RENEW = `update sworn_charges set held_until = now() + ${LEASE}
  where claim in (select claim from sworn_charges where claim = any($1) for no key update skip locked)`;
const SLOT = `update sworn_batches set next_call = greatest(next_call, clock_timestamp()) + interval '1 minute' / rate
  where id = $1 returning extract(epoch from next_call - interval '1 minute' / rate - clock_timestamp()) * 1000 as value`;
const SETTLE = `with settled as (update sworn_charges set charge = $3 where claim = $2 and charge is null returning reserve)
  update sworn_batches set used = used - reserve + $3 from settled where id = $1`;
const SPENT = `select used - (select coalesce(sum(reserve), 0) from sworn_charges
  where batch = $1 and charge is null and held_until > now()) as value from sworn_batches where id = $1`;

export interface LimitsRow {
  ceiling: string | null;
  rate: number | null;
}

export function ledgerIn(database: Database, batch: string, { ceiling, rate }: LimitsRow): BatchLedger {
  const limits: Limits = { ceiling: ceiling === null ? undefined : BigInt(ceiling), rate: rate ?? undefined };
  const ask = async (statement: string, ...values: unknown[]) =>
    (await database.query<{ value: string | null }>(statement, [batch, ...values])).rows[0]?.value ?? undefined;
  return {
    limits,
    nextSlot: async () => Number(await ask(SLOT)),
    async reserve(claim, least, most) {
      const amount = await ask(`select sworn_reserve($1, $2, $3, $4, ${LEASE}) as value`, claim, least, most);
      if (amount === undefined) return undefined;
      if (amount === "-1") return "wait";
      database.hold(RENEW, claim);
      return BigInt(amount);
    },
    changed: (signal) => sleep(100 + Math.random() * 400, undefined, { signal }),
    async settle(claim, charge) {
      await ask(SETTLE, claim, charge);
      database.drop(RENEW, claim);
    },
    abandon: (claim) => database.drop(RENEW, claim),
    spent: async () => BigInt((await ask(SPENT)) ?? 0),
  };
}
