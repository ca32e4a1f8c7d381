import { MAIN } from "../../core/events.ts";
import { formatDollars, type Ledger } from "../../core/ledger.ts";
import type { Route } from "../../core/route.ts";
import { laneOf, type State } from "../../core/state.ts";
import { goalOf, isPlanning } from "../../plugin/changes.ts";
import type { Info } from "./live.ts";

export interface Footer {
  /** `provider/id`, or the id alone for a server of the user's own. */
  model?: string;
  effort?: string;
  /** Undefined until the provider has counted, as after a compaction. */
  context?: { tokens: number; window: number; share: number };
  cost: string;
  sandbox: { text: string; weak: boolean };
  branch?: string;
  planning: boolean;
  goal?: string;
  /** How many events are on disk under a signed checkpoint. */
  signed: number;
}

export const modelName = ({ provider, model }: Route): string =>
  provider === "custom" ? model : `${provider}/${model}`;

/** As `--model` takes it. */
export const choiceOf = ({ provider, model, effort }: Route): string =>
  `${provider}/${model}${effort ? `:${effort}` : ""}`;

/** An unknown cost is never shown as nothing. */
export function describeCost({ spent, ceiling, unpriced, assumed }: Ledger): string {
  if (unpriced && !spent) return "cost unknown";
  const amount = `${assumed ? "≤" : ""}${formatDollars(spent)}${unpriced ? "+?" : ""}`;
  return ceiling === undefined ? amount : `${amount} of ${formatDollars(ceiling)}`;
}

/** `info` adds what a live session knows before it is in the record. */
export function footerOf(state: State, info?: Info): Footer {
  const { route: recorded, meter } = laneOf(state, MAIN);
  const route = info?.route ?? recorded;
  const tokens = meter && meter.tokens + meter.output;
  const ceiling = state.ledger.ceiling ?? (info?.ceiling === undefined ? undefined : BigInt(info.ceiling));
  return {
    model: route && modelName(route),
    effort: route?.effort,
    context: route && tokens ? { tokens, window: route.contextWindow, share: tokens / route.contextWindow } : undefined,
    cost: describeCost({ ...state.ledger, ceiling }),
    sandbox: sandboxOf(state, info),
    branch: info?.branch,
    planning: isPlanning(state),
    goal: goalOf(state),
    signed: state.events.length,
  };
}

function sandboxOf(state: State, info: Info | undefined): Footer["sandbox"] {
  const stood = state.byKind["workspace.walls"]?.at(-1)?.body;
  const mode = info?.sandbox ?? stood?.mode;
  if (mode === "danger-full-access") return { text: "no sandbox", weak: true };
  const name = mode === "read-only" ? "read-only" : "sandbox";
  if (stood && !(stood.writes && stood.reads && stood.guards)) return { text: `partial ${name}`, weak: true };
  return { text: info?.network ? `${name} + network` : name, weak: false };
}
