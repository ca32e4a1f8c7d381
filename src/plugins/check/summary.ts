// The facts that end every turn. They come from the record, whatever the model said it did.
import { changeEvents, netChanges, ofTurn, summaryLines, type TurnSummary } from "../../plugin/changes.ts";
import type { End, Lane } from "../../plugin/index.ts";

const TEST =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)\/|(^|[/._-])(tests?|spec|conftest)\.[^/]+$|(^|\/)test[_-][^/]+$|[a-z](Tests?|Spec)\.\w+$/;
const MAX_NAMED = 200;

export async function summarise({ reason }: End, lane: Lane): Promise<void> {
  const { state, readBlob } = lane.session;
  const turn = lane.state.turn?.seq;
  if (turn === undefined) return;
  const since = state.events.slice(turn);
  const events = ofTurn(changeEvents(since), turn);
  // Only a file that several events hold can have come back to what it was, and only then are contents read.
  const all = events.flatMap(({ body }) => body.files);
  const isRepeated = new Set(all.map(({ path }) => path)).size < all.length;
  const files = isRepeated ? (await netChanges(events, readBlob)).files : all;
  const tests = files.filter(({ path, before }) => before && TEST.test(path));
  const named = (kept: boolean) =>
    tests.flatMap(({ path, after }) => (Boolean(after) === kept ? path : [])).slice(0, MAX_NAMED);
  const shelved = events.flatMap(({ body }) => body.shelved?.files ?? []);
  const uncovered = [...new Set(events.flatMap(({ body }) => body.uncovered ?? []))].slice(0, MAX_NAMED);
  const check = lane.state.latest["check.result"]?.body;
  // If the turn went on after a pass and was then stopped, the pass was of other files.
  const stands = check?.turn === turn && (!check.passed || reason === "done");
  const cost = since.reduce((sum, { seq }) => sum + (state.charges.get(seq) ?? 0n), 0n);
  const body: TurnSummary = {
    turn,
    files: new Set([...files, ...shelved].map(({ path }) => path)).size,
    tests: tests.length ? { changed: named(true), deleted: named(false) } : undefined,
    uncovered: uncovered.length ? uncovered : undefined,
    check: stands ? { command: check.command, passed: check.passed } : undefined,
    cost: lane.state.route?.price ? String(cost) : undefined,
  };
  lane.append({ kind: "check.summary", body });
  // A screen draws the event itself, so that it is still there after a resume.
  if (!lane.session.interactive) lane.session.notice(summaryLines(body).join("\n"));
}
