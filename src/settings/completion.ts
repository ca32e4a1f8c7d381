import * as z from "zod";

export const completion = {
  check: z.string().describe("A turn succeeds only when this command does"),
  checkRounds: z.int().nonnegative().describe("How often in one turn a failed check is sent back to the model"),
  checkTimeout: z.number().positive().max(3600).describe("The seconds that a check may take"),
  plan: z.boolean().describe("Start read-only, until the user approves a plan"),
  snapshots: z.enum(["turn", "step"]).describe("Record file changes after each turn, or after each step"),
};
