import type { Plugin } from "../../plugin/index.ts";

export const steps = (): Plugin => ({
  name: "steps",
  setup: ({ settings: { maxSteps = Number.POSITIVE_INFINITY } }) => ({
    hooks: {
      beforeStep: ({ state }) =>
        (state.turn?.steps ?? 0) < maxSteps
          ? undefined
          : {
              reason: "limit",
              message: `The turn reached its limit of ${maxSteps} steps. Raise --max-steps to go on.`,
            },
    },
  }),
});
