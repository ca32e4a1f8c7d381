import * as z from "zod";

export const disclosure = {
  instructionBytes: z.int().nonnegative().describe("The most of AGENTS.md files that the model is given"),
};
