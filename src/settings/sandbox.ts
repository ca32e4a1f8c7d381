import * as z from "zod";

const rules = z.array(
  z
    .string()
    .regex(
      /^([\w*.-]+|(bash|network|host|read|write)\(.+\))$/s,
      "A rule is a tool's name, or bash(COMMAND), network(COMMAND), host(NAME), read(PATH) or write(PATH)",
    ),
);

export const sandbox = {
  sandbox: z.enum(["read-only", "workspace-write", "danger-full-access"]).describe("What commands may touch"),
  allowNetwork: z.boolean().describe("Let commands reach the network without asking"),
  addDirs: z.array(z.string()).describe("More folders that may be written"),
  permissions: z
    .strictObject({ allow: rules, ask: rules, deny: rules })
    .partial()
    .describe("Rules for tools, commands, hosts and paths"),
};
