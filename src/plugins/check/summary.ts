// The facts that end every turn. They come from the record, whatever the model said it did.
import { changeEvents, ofTurn, summaryLines, type TurnSummary } from "../../plugin/changes.ts";
import type { Lane } from "../../plugin/index.ts";

const TEST =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)\/|(^|[/._-])(tests?|spec|conftest)\.[^/]+$|(^|\/)test[_-][^/]+$|[a-z](Tests?|Spec)\.\w+$/;
const MAX_NAMED = 200;

export function summarise(lane: Lane): void {
  const { state } = lane.session;
  const turn = lane.state.turn?.seq;
  if (turn === undefined) return;
  const since = state.events.slice(turn);
  const events = ofTurn(changeEvents(since), turn).map(({ body }) => body);
  const files = new Map<string, { existed: boolean; exists: boolean }>();
  for (const { path, before, after } of events.flatMap((body) => body.files)) {
    files.set(path, { existed: files.get(path)?.existed ?? Boolean(before), exists: Boolean(after) });
  }
  const tests = [...files].filter(([path, { existed }]) => existed && TEST.test(path));
  const named = (kept: boolean) =>
    tests.flatMap(([path, { exists }]) => (exists === kept ? path : [])).slice(0, MAX_NAMED);
  const uncovered = [...new Set(events.flatMap((body) => body.uncovered ?? []))].slice(0, MAX_NAMED);
  const check = lane.state.latest["check.result"]?.body;
  const cost = since.reduce((sum, { seq }) => sum + (state.charges.get(seq) ?? 0n), 0n);
  const body: TurnSummary = {
    turn,
    files: [...files.values()].filter(({ existed, exists }) => existed || exists).length,
    tests: tests.length ? { changed: named(true), deleted: named(false) } : undefined,
    uncovered: uncovered.length ? uncovered : undefined,
    check: check?.turn === turn ? { command: check.command, passed: check.passed } : undefined,
    cost: lane.state.route?.price ? String(cost) : undefined,
  };
  lane.append({ kind: "check.summary", body });
  // A screen draws the event itself, so that it is still there after a resume.
  if (!lane.session.interactive) lane.session.notice(summaryLines(body).join("\n"));
}
