import * as z from "zod";

export const delegation = {
  agentDepth: z.int().min(1).max(8).describe("How many levels of subagents there may be"),
  maxAgents: z.int().positive().describe("The most subagents that run at once"),
  workflowSeconds: z
    .number()
    .positive()
    .max(3600)
    .describe("How long a workflow's script may compute, without its calls"),
};
