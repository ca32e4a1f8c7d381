import * as z from "zod";

export const completion = {
  check: z.string().describe("A turn succeeds only when this command does"),
  plan: z.boolean().describe("Start read-only, until the user approves a plan"),
};
