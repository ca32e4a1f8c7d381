import * as z from "zod";

export const session = {
  profile: z.string().describe("default, minimal, readonly, ci, or one of your own"),
  budget: z.union([z.string(), z.number().nonnegative()]).describe("The most that a session may cost, in dollars"),
  onlyTools: z.array(z.string()).describe("The only tools that the model may use"),
  promote: z.array(z.string()).describe("Catalogue tools to declare in every request"),
  systemPrompt: z.string().describe("Replaces the built-in instructions"),
  appendSystemPrompt: z.string().describe("Added to the system prompt"),
  maxSteps: z.int().positive().describe("The most replies in one turn"),
  trustedKeys: z.array(z.string()).describe("Keys of other machines whose sessions may be continued here"),
  postgres: z.string().describe("Keep sessions in this PostgreSQL database: a URL, or SWORN_POSTGRES_URL"),
  without: z.array(z.string()).describe("Plugins of the profile to leave out"),
};
