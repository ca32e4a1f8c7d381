import { useContext } from "preact/hooks";
import { isKind, MAIN } from "../../core/events.ts";
import type { State } from "../../core/state.ts";
import { oneLine } from "../../core/text.ts";
import { taskOf } from "../view/lanes.ts";
import { Around, Button } from "./chrome.tsx";

export function titleOf({ name, events }: State): string {
  const opening = events.find((entry) => isKind(entry, "message"))?.body.text.trim();
  return oneLine(name ?? opening?.split("\n", 1)[0] ?? "") || "New session";
}

/** The conversation and its subagents. */
export function Lanes({ state, current }: { state: State; current: string }) {
  const { showLane } = useContext(Around);
  if (state.lanes.size < 2) return null;
  return (
    <nav class="lanes" aria-label="Lanes">
      {[...state.lanes.values()].map(({ name, turn }) => (
        <Button
          key={name}
          class="badge"
          title={taskOf(state, name)}
          aria-pressed={name === current}
          onClick={() => showLane(name)}
        >
          {turn && <i class="pulse" />}
          {name === MAIN ? "Conversation" : name}
        </Button>
      ))}
    </nav>
  );
}
