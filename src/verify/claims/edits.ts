// Three versions of each file are compared: the base commit's with the model's calls replayed on it, the base commit's
// with the recorded changes made to it, and the one in the commit under audit.

import { codeOf } from "../../core/errors.ts";
import type { State } from "../../core/state.ts";
import { counted, oneLine } from "../../core/text.ts";
import { readBlob } from "../../proof/blobs.ts";
import { type ChangeEvent, type Content, changeEvents, listed } from "../../rules/changes.ts";
import { type Audit, type Claim, Refutation, type Verdict } from "../claim.ts";
import { carry, changesByPath, type Hunk, hunksBetween, sameInGit } from "../patches.ts";
import { type FileCall, fileCall, pathUnder, perform } from "../replay.ts";
import { type Repository, trailersIn } from "../repository.ts";
import { eventList } from "../words.ts";

const MAX_NOTES = 40;
const MAX_LINES = 200;

type Files = Map<string, Content | undefined>;

export const edits: Claim = (audit) => {
  const calls: FileCall[] = [];
  return {
    see(entry, before) {
      const call = fileCall(entry, before);
      if (call) calls.push(call);
    },
    conclude: (state) => conclude(audit, state, calls),
  };
};

async function conclude(audit: Audit, state: State, allCalls: FileCall[]): Promise<Verdict> {
  const { repository, blobs } = audit.evidence;
  const commit = repository?.commit;
  const named = namedSize(audit, state);
  const entries = state.events.slice(0, named);
  const events = changeEvents(entries);
  const hollow = entries.filter(({ kind, body }) => kind === "changes.files" && !body).map(({ seq }) => seq);
  const recorded = await changesByPath(events, (ref) => readBlob(audit.primitives, blobs, ref)).catch((error) => {
    if (codeOf(error) !== "not_found") throw error;
  });
  if (hollow.length || !recorded) {
    const cause = `The file changes ${hollow.length ? `of ${eventList(hollow)} ` : ""}were left out`;
    if (commit) throw new Refutation(`${cause}, so commit ${commit.id} cannot be shown to match them.`, hollow[0]);
    return { status: "withheld", cause: `${cause}.`, event: hollow[0] };
  }
  if (!recorded.size && !commit) return { status: "absent", cause: "No file changes were recorded." };

  const { calls, undone, prefix } = standingCalls(
    allCalls.filter(({ seq }) => seq < entries.length),
    events,
    state,
  );
  const paths = [...new Set([...recorded.keys(), ...calls.map(({ path }) => path)])];
  const base = state.session?.baseCommit;
  const hasBase = base !== undefined && (await repository?.has(base)) === true;
  if (commit && base !== undefined && !(hasBase && (await repository.descends(commit.id, base)))) {
    throw new Refutation(
      `Commit ${commit.id} does not descend from the session's base ${base}, as far as this clone shows.`,
    );
  }
  const ownCopy = hasBase || commit ? repository : undefined;
  const start: Files =
    (await ownCopy?.read(base, paths)) ?? new Map(paths.map((path) => [path, recorded.get(path)?.[0]?.before]));

  const expected: Files = new Map();
  const tangled: string[] = [];
  for (const path of paths) {
    const carried = carry(start.get(path), recorded.get(path) ?? []);
    expected.set(path, carried.content);
    if (carried.tangled) tangled.push(path);
  }
  const replayed: Files = new Map(start);
  const unfit: number[] = [];
  for (const call of calls) {
    const result = perform(call, replayed.get(call.path));
    if (result) replayed.set(call.path, result);
    else unfit.push(call.seq);
  }

  const observed = paths.flatMap((path) => hunksBetween(path, replayed.get(path), expected.get(path)));
  const files = paths.filter((path) => !sameInGit(start.get(path), expected.get(path)));
  const dirty = paths.filter(
    (path) => recorded.has(path) && !sameInGit(start.get(path), recorded.get(path)?.[0]?.before),
  );
  const notes = [
    ...describeHunks("Only observed", observed),
    unfit.length && `Calls that do not apply to the base and the calls before them: ${eventList(unfit)}.`,
    undone.length && `The user undid the turns that began at ${eventList(undone)}, so their calls are left out.`,
    dirty.length && `Already changed before the session touched them: ${listed(dirty)}.`,
    prefix && `The session says that it ran in ${prefix} of the repository.`,
    commit &&
      named === undefined &&
      "The commit has no Sworn-Session trailer, so it was compared with the whole record.",
  ].filter((note) => typeof note === "string" && note !== "") as string[];
  const data = { base, commit: commit?.id, files, observed: observed.map(shortened) };

  if (commit) {
    const others = await otherHunks(repository, base, start, expected, tangled);
    if (others.length) {
      const cause = `Commit ${commit.id} differs from the recorded changes in ${counted(others.length, "hunk")}.`;
      return {
        status: "failed",
        cause,
        notes: [...describeHunks("Not in the record", others), ...notes],
        data: { ...data, others: others.map(shortened) },
      };
    }
  }
  const subject = `${commit ? `Commit ${commit.id} is exactly the recorded changes` : "Changes are recorded"} to ${counted(files.length, "file")}`;
  const since = ownCopy ? `, from ${base ? `base ${base}` : "an empty repository"}.` : ".";
  const doubts = [
    observed.length && `${counted(observed.length, "hunk")} did not come from the model's write and edit calls.`,
    unfit.length && "Some calls could not be replayed.",
    !ownCopy && "There is no copy of the base commit here, so the replay began from the record's own files.",
    (await audit.verdict("exchanges")).status !== "verified" && "No notary vouches for the calls.",
  ].filter(Boolean);
  const replay = observed.length || unfit.length ? [] : ["The model's own calls give them."];
  return {
    status: doubts.length ? "self-attested" : "verified",
    cause: [subject + since, ...replay, ...doubts].join(" "),
    notes,
    data,
  };
}

/** The size of the record at the checkpoint that the commit's trailer names. */
function namedSize(audit: Audit, { session }: State): number | undefined {
  const trailers = trailersIn(audit.evidence.repository?.commit?.message ?? "");
  if (!trailers.length) return undefined;
  const own = trailers.findLast((trailer) => trailer.session === session?.id);
  if (!own)
    throw new Refutation(`The commit's trailer names session ${trailers[0]?.session}, and this is ${session?.id}.`);
  if (audit.headAt(own.size)?.root === own.root) return own.size;
  throw new Refutation(`The commit's trailer names the root ${own.root}, which is not a checkpoint of this record.`);
}

/** The calls of the turns that were not undone, each with its path in the repository. */
function standingCalls(all: FileCall[], events: ChangeEvent[], { session }: State) {
  const { root = session?.cwd ?? "/", prefix = "" } = events[0]?.body ?? {};
  const stray = events.find(({ body }) => !`${body.root}/`.endsWith(`/${body.prefix ?? ""}`));
  if (stray) throw new Refutation("Its place in the repository is not where the session ran.", stray.seq);
  const undoneAt = new Map<number | undefined, number>();
  for (const { seq, body } of events) {
    if (body.action === "undo") undoneAt.set(body.turn, seq);
    if (body.action === "redo") undoneAt.delete(body.turn);
  }
  let next = 0;
  const calls = all.flatMap((call) => {
    // After a failover the checkout is in another folder. A call's changes come just before its result, or later.
    while (next < events.length - 1 && (events[next] as ChangeEvent).seq < call.seq - 1) next++;
    const path = pathUnder(events[next]?.body.root ?? root, call.args.path);
    return path && call.seq > (undoneAt.get(call.turn) ?? -1) ? { ...call, path: prefix + path } : [];
  });
  return { calls, undone: [...undoneAt.keys()] as number[], prefix };
}

/** Where the commit is not the base with the recorded changes. */
async function otherHunks(
  repository: Repository,
  base: string | undefined,
  start: Files,
  expected: Files,
  tangled: string[],
) {
  const id = repository.commit?.id as string;
  const unrecorded = (await repository.changed(base, id)).filter((path) => !expected.has(path));
  const before = await repository.read(base, unrecorded);
  const actual = await repository.read(id, [...expected.keys(), ...unrecorded]);
  const whole = (path: string, where: string): Hunk[] => [{ path, where, lines: [] }];
  return [
    ...unrecorded.flatMap((path) => {
      const hunks = hunksBetween(path, before.get(path), actual.get(path));
      return hunks.length ? hunks : whole(path, "its name or mode");
    }),
    ...[...expected].flatMap(([path, content]) => {
      if (tangled.includes(path)) return whole(path, "earlier changes that cannot be told from the session's");
      const missing = !sameInGit(content, actual.get(path)) && sameInGit(start.get(path), actual.get(path));
      return missing
        ? whole(path, "the commit lacks its recorded change")
        : hunksBetween(path, content, actual.get(path));
    }),
  ];
}

const shortened = (hunk: Hunk): Hunk => ({ ...hunk, lines: hunk.lines.slice(0, MAX_LINES) });

function describeHunks(title: string, hunks: Hunk[]): string[] {
  const notes = hunks
    .slice(0, MAX_NOTES)
    .map(({ path, where, lines }) =>
      `${title}: ${path} ${where} ${oneLine(lines.slice(0, 8).join(" ⏎ "), 100)}`.trim(),
    );
  return hunks.length > MAX_NOTES ? [...notes, `${hunks.length - MAX_NOTES} more are in the output of --json.`] : notes;
}
