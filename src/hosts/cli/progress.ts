// What a headless run shows on stderr while it works.

import { isKind, MAIN, oneLine, type Session, textOf, type Update } from "../../plugin/index.ts";
import { titleOf } from "../view/blocks.ts";
import { describeCost } from "../view/footer.ts";
import { show, warn } from "./output.ts";

export function showProgress(): (update: Update) => void {
  let midLine = false;
  const line = (lane: string, text: string) => {
    warn(`${midLine ? "\n" : ""}${lane === MAIN ? "" : `[${lane}] `}${text}`);
    midLine = false;
  };
  return (update) => {
    if (update.type === "notice") line(MAIN, update.text);
    if (update.type === "started") line(update.lane, `→ ${titleOf(update)}`);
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
  return [route && `${route.provider}/${route.model}`, describeCost(state.ledger), `session ${id}`]
    .filter(Boolean)
    .join(" · ");
}
