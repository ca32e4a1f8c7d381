// A schedule's money comes out of its session's, so that together they never pass the session's budget.
import { formatDollars, parseDollars, type Session, SwornError } from "../../plugin/index.ts";

const lower = ({ main }: Session, ceiling: bigint, by: bigint) =>
  main.append({ kind: "budget", body: { ceiling: String(ceiling > by ? ceiling - by : 0n) } });

/** Takes the dollars wanted, or else half of what is left. Returns pico-dollars, or nothing if there is no limit. */
export function setAside(session: Session, id: string, wanted: string | undefined): string | undefined {
  const { ceiling, spent, outstanding } = session.state.ledger;
  if (ceiling === undefined) return wanted && String(parseDollars(wanted));
  const left = ceiling - spent - outstanding;
  const amount = wanted ? parseDollars(wanted) : left / 2n;
  if (amount <= 0n || amount > left)
    throw new SwornError("limit", `A schedule's budget must be part of the ${formatDollars(left)} that is left.`);
  session.main.append({ kind: "schedule.budget", body: { id, amount: String(amount) } });
  lower(session, ceiling, amount);
  return String(amount);
}

/** Opening a session puts its ceiling back to the setting's, which knows nothing of what was given away. */
export function keepAside(session: Session): void {
  const { settings, state } = session;
  const { budget } = settings;
  if (budget === undefined || state.ledger.ceiling !== parseDollars(budget)) return;
  const given = (state.byKind["schedule.budget"] ?? []).reduce((sum, { body }) => sum + BigInt(body.amount), 0n);
  lower(session, state.ledger.ceiling, given);
}

/** As `parseDollars` reads it, with nothing rounded. */
export const exactDollars = (amount: bigint): string =>
  String(amount)
    .padStart(13, "0")
    .replace(/\d{12}$/, ".$&");
