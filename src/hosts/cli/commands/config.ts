import type { Command } from "commander";
import { type AgentFlags, settingsFrom, withAgentFlags } from "../flags.ts";
import { print, printTable } from "../output.ts";

type Flags = AgentFlags & { list?: boolean; schema?: boolean; json?: boolean };

export default function (command: Command): void {
  withAgentFlags(command)
    .description("show each setting in force and where it comes from")
    .option("--list", "list every setting that there is")
    .option("--schema", "print the JSON Schema of config.jsonc")
    .option("--json", "one a line")
    .action(async (flags: Flags) => {
      if (!flags.list && !flags.schema)
        return (await import("../show-settings.ts")).dumpConfig(await settingsFrom(flags), flags);
      const schema = (await import("../../../settings/json-schema.ts")).settingsJsonSchema();
      if (flags.schema) return print(JSON.stringify(schema, null, 2));
      const rows = Object.entries(schema.properties ?? {}).map(([name, property]) => {
        const { type, anyOf, enum: choices, description = "" } = property as typeof schema;
        const kinds = [type ?? anyOf?.map((option) => option.type)].flat().join(" or ");
        return [name, kinds, choices ? `${description}: ${choices.join(", ")}` : description];
      });
      printTable([["SETTING", "TYPE", "MEANING"], ...rows]);
    });
}
