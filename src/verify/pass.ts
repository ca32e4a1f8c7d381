// The one pass over a record: each observer sees each event, and then the fold takes it.
import { messageOf } from "../core/errors.ts";
import { apply, emptyState } from "../core/state.ts";
import { type Audit, type Claim, type ClaimName, type Observer, Refutation, type Verdict } from "./claim.ts";

type Start = (audit: Audit) => Observer;

interface Running {
  observer?: Observer;
  uses: Running[];
  failure?: Verdict;
}

function failure(error: unknown, seq?: number): Verdict {
  if (error instanceof Refutation) return { status: "failed", cause: error.message, event: error.event ?? seq };
  return { status: "failed", cause: `It could not be checked: ${messageOf(error)}`, event: seq };
}

/** The earliest failure of an observer and of those that it relies on. */
function failureOf({ failure, uses }: Running): Verdict | undefined {
  const failures = [...uses.map(failureOf), failure].filter((found) => found !== undefined);
  return failures.sort((a, b) => (a.event ?? 0) - (b.event ?? 0))[0];
}

export async function judge(
  given: Pick<Audit, "evidence" | "trust" | "primitives" | "record">,
  claims: Record<ClaimName, Claim>,
): Promise<Record<ClaimName, Verdict>> {
  const state = emptyState();
  const heads = new Map(given.record.heads.map((head) => [head.size, head]));
  const started = new Map<Start, Running>();
  const verdicts = new Map<ClaimName, Promise<Verdict>>();

  function begin(start: Start): Running {
    let running = started.get(start);
    if (running) return running;
    const uses: Running[] = [];
    const use = <T extends Observer>(other: (audit: Audit) => T): T => {
      uses.push(begin(other));
      return begin(other).observer as T;
    };
    try {
      running = { uses, observer: start({ ...given, headAt: (size) => heads.get(size), use, verdict }) };
    } catch (error) {
      running = { uses, failure: failure(error) };
    }
    started.set(start, running);
    return running;
  }

  async function conclude(running: Running): Promise<Verdict> {
    try {
      return failureOf(running) ?? (await (running.observer as ReturnType<Claim>).conclude(state));
    } catch (error) {
      return failure(error);
    }
  }

  function verdict(name: ClaimName): Promise<Verdict> {
    const concluded = verdicts.get(name) ?? conclude(begin(claims[name]));
    verdicts.set(name, concluded);
    return concluded;
  }

  for (const claim of Object.values(claims)) begin(claim);
  const watching = [...started.values()].filter(({ observer }) => observer?.see);
  for (const entry of given.record.events) {
    for (const running of watching) {
      try {
        const pending = running.failure ? undefined : running.observer?.see?.(entry, state);
        if (pending) await pending;
      } catch (error) {
        running.failure = failure(error, entry.seq);
      }
    }
    try {
      apply(state, entry);
    } catch (error) {
      for (const running of started.values()) running.failure ??= failure(error, entry.seq);
      break;
    }
  }
  const concluded = {} as Record<ClaimName, Verdict>;
  for (const name of Object.keys(claims) as ClaimName[]) concluded[name] = await verdict(name);
  return concluded;
}
