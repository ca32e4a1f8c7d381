// The schema, one step a version. A step that has been released is never edited.
import { codeOf, SwornError } from "../../plugin/index.ts";
import type { Database } from "./database.ts";

const SESSIONS = `
create table sworn_sessions (
  id text primary key,
  project text not null,
  length bigint not null,
  modified timestamptz not null default now(),
  writer text unique,
  held_until timestamptz,
  seal text
);
create index on sworn_sessions (project);
create table sworn_commits (
  session text references sworn_sessions on delete cascade,
  at bigint,
  bytes bytea not null,
  primary key (session, at)
);
create table sworn_blobs (session text, name text, part integer, bytes bytea not null, primary key (session, name, part));`;

/** Money is in pico-dollars. A batch's "used" is its charges, and the reserves that have none yet. */
const BATCHES = `
create table sworn_workers (key text primary key, host text not null, joined timestamptz not null default now());
create table sworn_batches (
  id text primary key,
  settings json not null,
  ceiling numeric,
  used numeric not null default 0,
  rate double precision,
  next_call timestamptz not null default now()
);
create table sworn_tasks (
  session text primary key,
  batch text not null references sworn_batches on delete cascade,
  task json not null,
  next text,
  attempts integer not null default 0,
  question json,
  result json,
  final boolean,
  outputs json,
  collected boolean not null default false
);
create index on sworn_tasks (batch) where not collected and (result is not null or question is not null);
create table sworn_charges (
  claim text primary key,
  batch text not null references sworn_batches on delete cascade,
  reserve numeric not null,
  charge numeric,
  held_until timestamptz not null
);
create index on sworn_charges (batch) where charge is null;
-- Gives the amount set aside, -1 while live calls hold what is missing, or null if it is spent.
create function sworn_reserve(of_batch text, new_claim text, at_least numeric, at_most numeric, lease interval)
returns numeric language plpgsql as $body$
declare amount numeric; earlier numeric;
begin
  select least(ceiling - used, at_most) into strict amount from sworn_batches where id = of_batch for no key update;
  select reserve into earlier from sworn_charges where claim = new_claim;
  if found then return earlier; end if;
  if amount < at_most and exists (select from sworn_charges where batch = of_batch and charge is null and held_until > now())
    then return -1; end if;
  if amount < at_least then return null; end if;
  insert into sworn_charges values (new_claim, of_batch, amount, null, now() + lease);
  update sworn_batches set used = used + amount where id = of_batch;
  return amount;
end $body$;`;

const STEPS = [SESSIONS, BATCHES];
const UNDEFINED_TABLE = "42P01";

/** A database that is up to date is only read, so an auditor's role needs no right to write. */
export async function migrate(database: Database): Promise<void> {
  const version = await database.query<{ max: number | null }>("select max(version) from sworn_migrations").then(
    ({ rows }) => rows[0]?.max ?? 0,
    (error) => (codeOf(error.cause) === UNDEFINED_TABLE ? 0 : Promise.reject(error)),
  );
  if (version > STEPS.length) {
    const cause = `The database ${database.name} has schema version ${version}, and this Sworn knows ${STEPS.length}.`;
    throw new SwornError("settings", `${cause} Upgrade Sworn.`);
  }
  if (version === STEPS.length) return;
  const steps = STEPS.map(
    (step, index) => `
    insert into sworn_migrations (version) values (${index + 1}) on conflict do nothing;
    if found then execute $step$${step}$step$; end if;`,
  );
  await database.query(`do $all$ begin
    perform pg_advisory_xact_lock(hashtext('sworn_migrations'));
    create table if not exists sworn_migrations (version integer primary key, applied timestamptz not null default now());
    ${steps.join("")}
  end $all$`);
}
