// What a headless run shows on stderr while it works.
import {
  formatDollars,
  isKind,
  type Json,
  MAIN,
  oneLine,
  type Session,
  textOf,
  type Update,
} from "../../plugin/index.ts";
import { show, warn } from "./output.ts";

/** A call in a few words: its first text argument says the most, as a command or a path does. */
export function describeCall(tool: string, args: Json): string {
  const first = Object.values(args ?? {}).find((value) => typeof value === "string");
  return `${tool} ${oneLine(first ?? JSON.stringify(args))}`;
}

export function showProgress(): (update: Update) => void {
  let midLine = false;
  const line = (lane: string, text: string) => {
    warn(`${midLine ? "\n" : ""}${lane === MAIN ? "" : `[${lane}] `}${text}`);
    midLine = false;
  };
  return (update) => {
    if (update.type === "notice") line(MAIN, update.text);
    if (update.type === "started") line(update.lane, `→ ${describeCall(update.tool, update.args)}`);
    // Live output is for a person who watches. In a log it would bury everything else.
    if (update.type === "output" && update.lane === MAIN && process.stderr.isTTY) {
      show(update.text);
      midLine = !update.text.endsWith("\n");
    }
    if (update.type !== "event") return;
    const { event } = update;
    if (isKind(event, "result") && event.body.status !== "ok") {
      const { status, text } = event.body;
      // The harness gives its cause first, and a command last.
      const cause = status === "error" ? (/^Error: (.*)/.exec(text)?.[1] ?? text.trim().split("\n").at(-1)) : text;
      line(event.lane, `  ${status}: ${oneLine(cause ?? "", 400)}`);
    }
    if (isKind(event, "reply") && event.body.parts.some(({ type }) => type === "call")) {
      const text = textOf(event.body.parts).trim();
      if (text) line(event.lane, text);
    }
  };
}

export function describeSession({ id, state, main }: Session): string {
  const { route } = main.state;
  const { spent, ceiling, unpriced, assumed } = state.ledger;
  const amount = `${assumed ? "at most " : ""}${formatDollars(spent)}${unpriced ? " and unpriced calls" : ""}`;
  const cost =
    unpriced && !spent ? "cost unknown" : `${amount}${ceiling === undefined ? "" : ` of ${formatDollars(ceiling)}`}`;
  return [route && `${route.provider}/${route.model}`, cost, `session ${id}`].filter(Boolean).join(" · ");
}
