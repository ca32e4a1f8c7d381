// Removes bodies for good. Each step can be repeated, so after a crash the same command finishes the job.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { SwornError } from "../../core/errors.ts";
import { isKind } from "../../core/events.ts";
import type { Store } from "../../core/seams.ts";
import { projectKey } from "../../plugin/index.ts";
import { primitives } from "../../plugin/primitives.ts";
import { eraseCopies } from "../../plugins/versions/erase.ts";
import { blobNames } from "../../proof/blobs.ts";
import { readEvents } from "../../proof/record.ts";
import type { Agent } from "../../sdk/agent.ts";
import { hollowOut, planRemoval, type Removal, whatStays } from "../../verify/hollow.ts";
import { repeaterOf } from "../../verify/repeats.ts";
import { eventList } from "../../verify/words.ts";
import { choose, labelled, withCopies } from "./choose.ts";
import { forkedFrom, readChecked, readSound, type Sound } from "./stored.ts";

export interface EraseOptions {
  /** Events' numbers, ranges and labels. */
  choices: string[];
  reason?: string;
  dryRun?: boolean;
}

/** Yields sentences on what went from each session. The one named comes last, since copies are found by its bodies. */
export async function* erase(agent: Agent, store: Store, id: string, { choices, reason, dryRun }: EraseOptions) {
  const named = await readSound(store, id);
  const own = choose(named.events, choices);
  const others = await relatives(store, id);
  const family = [named, ...others].reverse();
  const chosen = await withCopies(family, (member) => (member === named ? own : labelled(member.events, choices)));
  const damaged: Sound[] = others.filter((member) => member.fault && chosen.get(member)?.size);
  for (const [member, events] of chosen) {
    if (!events.size || damaged.includes(member)) continue;
    const removal = dryRun
      ? await planRemoval(member.events, events, { primitives, evidence: member })
      : await recordErasure(agent, member.id, events, reason);
    const snapshots = dryRun ? undefined : dropSnapshots(agent, member);
    const copies = await dropCopies(agent, member, events, dryRun);
    if (!dryRun) await removeBodies(store, member.id, new Set(removal.events));
    const verb = dryRun ? "Would erase" : "Erased";
    yield `${verb} in session ${member.id}, with copies and request salts: ${eventList(removal.events, Infinity)}.`;
    for (const path of copies?.erased ?? []) yield `${verb} its copy in ${path}`;
    for (const path of copies?.left ?? [])
      yield `Still there, with some of the same text, and not this session's work: ${path}`;
    if (snapshots) yield `Copies of the project's files are in use by an open turn. Delete them later: ${snapshots}`;
    yield* whatStays(removal);
  }
  if (!damaged.length) return;
  const places = damaged.map(({ location }) => location).join(", ");
  throw new SwornError(
    "tampered",
    `A copy is left in a damaged record, which cannot be written to. Delete it: ${places}`,
  );
}

/** The sessions that are joined to this one by forks, the nearest first. */
async function relatives(store: Store, id: string) {
  const parents = new Map<string, string | undefined>();
  for (const entry of await store.list()) parents.set(entry.id, forkedFrom((await store.read(entry.id)).bytes));
  const family = new Set([id]);
  for (const member of family) {
    for (const [other, parent] of parents) if (parent === member || parents.get(member) === other) family.add(other);
  }
  return Promise.all([...family].slice(1).map((member) => readChecked(store, member)));
}

async function recordErasure(agent: Agent, id: string, chosen: Set<number>, reason?: string): Promise<Removal> {
  const session = await agent.open(id);
  try {
    // Opening may have set torn bytes aside, so the plan is made from the session as it is now.
    const removal = await planRemoval([...session.state.events], chosen, { primitives, evidence: session });
    session.main.append({ kind: "erase", body: { events: removal.events, reason } });
    await session.commit();
    return removal;
  } finally {
    await session.close();
  }
}

/** Snapshots hold past versions of the project's files. They are a cache, but for a turn that is open. Returns what stays. */
function dropSnapshots({ paths }: Agent, { events: [first] }: Sound): string | undefined {
  if (!isKind(first, "session")) return undefined;
  const folder = join(paths.cache, "snapshots", projectKey(first.body.cwd));
  if (existsSync(folder) && readdirSync(folder).some((name) => name.endsWith(".open"))) return folder;
  rmSync(folder, { recursive: true, force: true });
  return undefined;
}

/** Copies in memory notes and in the versions of skills, prompts and notes. */
async function dropCopies({ paths }: Agent, { id, events, blobs }: Sound, chosen: Set<number>, dryRun?: boolean) {
  const [first] = events;
  if (!isKind(first, "session")) return undefined;
  const removed = events.filter(({ seq }) => chosen.has(seq));
  const repeats = (await repeaterOf(removed, blobs)) ?? (() => false);
  return eraseCopies(paths, { session: id, project: first.body.cwd, events: [...chosen], repeats, dryRun });
}

async function removeBodies(store: Store, id: string, gone: ReadonlySet<number>): Promise<void> {
  const { log, bytes } = await store.open(id);
  try {
    const events = readEvents(bytes);
    if (events.findLast(({ kind }) => kind === "erase" || kind === "request")?.kind !== "erase") {
      throw new SwornError("locked", `Session ${id} was continued during the erasure. Run the command again.`);
    }
    const kept = new Set(events.flatMap(({ seq, body }) => (gone.has(seq) ? [] : blobNames(body))));
    // Blobs go first: once the bodies are gone, nothing names them.
    for (const name of [...gone].flatMap((seq) => blobNames(events[seq]?.body))) {
      if (!kept.has(name)) await log.blobs.remove(name);
    }
    await log.replace(hollowOut(bytes, gone));
  } finally {
    await log.close();
  }
}
