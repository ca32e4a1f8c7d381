// Starts a session, or takes one up again by the rules of recovery.
import { randomBytes } from "node:crypto";
import { codeOf, SwornError } from "../core/errors.ts";
import { type BlobRef, type Bodies, FORMAT, VERSION } from "../core/events.ts";
import { parseDollars } from "../core/ledger.ts";
import type { Log } from "../core/seams.ts";
import { Mounts } from "./mount.ts";
import { type Assembly, type Environment, LiveSession } from "./session.ts";
import { loadStored, nothingStored, type Stored } from "./stored.ts";

export type Origin = Pick<Bodies["session"], "baseCommit" | "parent" | "imported">;
type Attach = (id: string, log: Log, stored: Stored) => LiveSession;

/** Mounts the plugins for one job, such as a listing, that needs no session. */
export async function withPlugins<T>(environment: Environment, job: (mounts: Mounts) => Promise<T>): Promise<T> {
  const { mounts } = await mountAll(environment, () => undefined);
  return job(mounts).finally(() => mounts.unwind());
}

async function mountAll(environment: Environment, current: () => LiveSession | undefined) {
  const assembly: Assembly = await environment.assemble();
  const mounts = new Mounts();
  const session = () => {
    const open = current();
    if (!open) throw new SwornError("plugin", "There is no session yet. Use it from the open hook on.");
    return open;
  };
  await mounts.mount(assembly.plugins, { ...environment, settings: assembly.settings, session });
  return { assembly, mounts };
}

/** Whatever fails on the way, the lock is released and the plugins are unwound. */
async function bringUp(environment: Environment, load: (mounts: Mounts, attach: Attach) => Promise<LiveSession>) {
  let session: LiveSession | undefined;
  const { assembly, mounts } = await mountAll(environment, () => session);
  try {
    const ready = await load(mounts, (id, log, stored) => {
      session = new LiveSession(id, environment, assembly, mounts, log, stored);
      return session;
    });
    recordBudget(ready);
    await ready.runOpenHooks();
    closeInterruptedRequests(ready);
    return ready;
  } catch (error) {
    await (session?.close() ?? mounts.unwind()).catch(() => {}); // the first failure is the one to report
    throw error;
  }
}

export function startSession(environment: Environment, origin: Origin, id = newId()): Promise<LiveSession> {
  return bringUp(environment, async (mounts, attach) => {
    const session = attach(id, await mounts.use("store").create(id, environment.cwd), nothingStored());
    recordStart(session, origin);
    return session;
  });
}

/** With no id, the project's latest. */
export function openSession(environment: Environment, wanted: string | undefined): Promise<LiveSession> {
  return bringUp(environment, async (mounts, attach) => {
    const store = mounts.use("store");
    const { id, log, bytes, seal } = await withSession(mounts, environment.cwd, wanted, (found) => store.open(found));
    const load = async () => {
      const stored = await loadStored(id, bytes, seal, mounts.use("signer"));
      const torn = bytes.subarray(stored.length);
      if (torn.length) stored.untorn = bytes.subarray(0, stored.length);
      return { stored, torn, setAside: torn.length ? await log.blobs.put(torn) : undefined };
    };
    const { stored, torn, setAside } = await load().catch(async (error) => {
      await log.close();
      throw error;
    });
    const session = attach(id, log, stored);
    if (stored.head) recordChanges(session);
    else recordStart(session, {});
    await recover(session, torn, setAside);
    return session;
  });
}

/** Loads a session. A whole id needs no listing, whose cost grows with every session ever kept. */
export async function withSession<T>(
  mounts: Mounts,
  cwd: string,
  wanted: string | undefined,
  load: (id: string) => Promise<T>,
): Promise<T & { id: string }> {
  try {
    if (wanted) return { ...(await load(wanted)), id: wanted };
  } catch (error) {
    if (codeOf(error) !== "not_found") throw error;
  }
  const id = await findSession(mounts, cwd, wanted);
  return { ...(await load(id)), id };
}

/** An id may be shortened to any start that only one session has. */
export async function findSession(mounts: Mounts, cwd: string, wanted: string | undefined): Promise<string> {
  const sessions = await mounts.use("store").list(wanted === undefined ? cwd : undefined);
  const matches = wanted === undefined ? sessions.slice(0, 1) : sessions.filter(({ id }) => id.startsWith(wanted));
  const found = matches.length === 1 ? matches[0] : matches.find(({ id }) => id === wanted);
  if (found) return found.id;
  if (matches.length)
    throw new SwornError("usage", `${matches.length} sessions start with "${wanted}". Give more of the id.`);
  const what = wanted === undefined ? `no session in ${cwd}` : `no session ${wanted}`;
  throw new SwornError("not_found", `There is ${what}. To list them all, run: sworn sessions --all`);
}

const newId = () => randomBytes(8).toString("hex");

function recordStart(session: LiveSession, origin: Origin): void {
  const { id, cwd, settings, mounts } = session;
  const start = { format: FORMAT, id, harness: VERSION, key: mounts.use("signer").key, cwd };
  const body = { ...start, profile: settings.profile ?? "default", ...origin, ...session.describe() };
  session.main.append({ kind: "session", body });
}

function recordChanges(session: LiveSession): void {
  const { state, main, mounts } = session;
  const mounted = session.describe();
  for (const kind of Object.keys(state.byKind)) {
    if (mounted.kinds[kind] || state.mounted?.kinds[kind]?.skippable !== false) continue;
    const remedy = `Mount the plugin that wrote them, as when the session last ran.`;
    throw new SwornError("plugin", `Session ${session.id} has ${kind} events, which may not be skipped. ${remedy}`);
  }
  const began = state.session?.cwd;
  if (began !== session.cwd) session.notice(`This session began in ${began}. It now works in ${session.cwd}.`);
  const { key } = mounts.use("signer");
  if (key !== state.key) main.append({ kind: "key", body: { key } });
  const { plugins, kinds, policy } = state.mounted ?? {};
  if (JSON.stringify({ plugins, kinds, policy }) !== JSON.stringify(mounted))
    main.append({ kind: "mounted", body: mounted });
}

function recordBudget({ settings: { budget }, state, main }: LiveSession): void {
  if (budget === undefined) return;
  const ceiling = parseDollars(budget);
  if (ceiling !== state.ledger.ceiling) main.append({ kind: "budget", body: { ceiling: String(ceiling) } });
}

async function recover(session: LiveSession, torn: Uint8Array, setAside: BlobRef | undefined): Promise<void> {
  const { main, state } = session;
  const wasCut = state.questions.size > 0 || [...state.lanes.values()].some(({ calls }) => calls.length > 0);
  if (wasCut || setAside) main.append({ kind: "recovery", body: { torn: setAside } });
  if (!setAside) return;
  // Nobody signed the torn bytes, so the model is told that they held a step and nothing of what they say.
  const steps = Buffer.from(torn)
    .toString("latin1")
    .matchAll(/"lane":"([^"]+)","kind":"(?:reply|call|subcall)"/g);
  for (const lane of new Set(Array.from(steps, ([, name = ""]) => (state.lanes.has(name) ? name : main.name)))) {
    const text = "A crash lost your last step. Any call in it may or may not have run: its outcome is unknown.";
    session.append(lane, { kind: "note", body: { from: "recovery", text } });
  }
  await session.commit();
  session.notice(`The last ${torn.length} bytes of the session were cut short by a crash, and have been set aside.`);
}

/** After the open hooks, which may have fetched the true outcome from elsewhere. */
function closeInterruptedRequests({ state, recorder }: LiveSession): void {
  for (const { name, pending } of state.lanes.values()) {
    const message = "The harness stopped while this request was open.";
    if (pending) recorder.append(name, { kind: "failure", body: { code: "interrupted", message, accepted: true } });
  }
}
