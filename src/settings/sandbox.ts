import * as z from "zod";

export const sandbox = {
  sandbox: z.enum(["read-only", "workspace-write", "danger-full-access"]).describe("What commands may touch"),
  allowNetwork: z.boolean().describe("Let commands reach the network without asking"),
  addDirs: z.array(z.string()).describe("More folders that may be written"),
};
