// Another loop, chosen by configuration alone: the model gets one reply in each turn, and its calls still run.
//   "profiles": { "one-shot": { "addPlugins": ["./one-shot-loop.ts"] } }
import { type Loop, next, type Parts } from "sworn-harness";

const loop: Loop = {
  next(lane) {
    const step = next(lane);
    return step.do === "request" && lane.turn?.reply ? { do: "end", reason: "done" } : step;
  },
};

export default { provides: { loop } } satisfies Parts;
