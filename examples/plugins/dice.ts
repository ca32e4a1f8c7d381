import { tool, z } from "sworn-harness";

const roll = tool({
  name: "roll",
  description: "Roll a die.",
  input: z.object({ sides: z.int().min(1) }),
  run: ({ sides }) => `You rolled ${1 + Math.floor(Math.random() * sides)}.`,
});
export default { tools: [roll] };
