// How other plugins and hosts ask about labels. Without a label policy nothing provides the seam, and all may flow.
import type { Entry } from "../core/events.ts";
import type { Lane } from "./session.ts";

export interface Flows {
  /**
   * Those of the labels that may not go to a sink, such as `telemetry` or `export`. The releases of the running session
   * count, or of `session` if it is given.
   */
  barred(
    labels: readonly string[],
    sink: string,
    session?: { id: string; events: readonly Entry[] },
  ): Promise<string[]>;
  /** Why the lane's model may not have these labels, if it may not. A result that carries them would block its next request. */
  whyNotShown(labels: readonly string[], lane: Lane): Promise<string | undefined>;
  /** Checks an approver's signed note and records it. Returns what it did, in words. */
  release(note: string): Promise<string>;
}

declare module "./parts.ts" {
  interface Seams {
    flows: Flows;
  }
}

/** The words of a command line that look like paths. This only spares the model a step: walls do the enforcing. */
export const pathsNamedIn = (command = ""): string[] => [
  ...new Set(
    [...command.matchAll(/"([^"\n]+)"|'([^'\n]+)'/g)]
      .map(([, double, single]) => double ?? single ?? "")
      .concat(command.split(/[\s"'`;&|<>()=:,]+/))
      .filter((word) => /\/|\w\.\w/.test(word) && word.length < 1024 && !word.includes("\0")),
  ),
];
