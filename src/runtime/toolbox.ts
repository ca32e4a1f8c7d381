// A lane's tools. A few are declared up front; the rest cost a line each and are reached through `use`.

import { repair, usualName } from "../core/arguments.ts";
import { SwornError } from "../core/errors.ts";
import type { Json, Section, ToolSpec } from "../core/events.ts";
import { isObject } from "../core/fields.ts";
import type { Tool, ToolEntry } from "../plugin/tool.ts";
import { schemaOf } from "./schemas.ts";

const USE = {
  name: "use",
  description: "Call a catalogue tool. Leave out args to read its manual.",
  parameters: {
    type: "object",
    properties: { tool: { type: "string" }, args: { type: "object" } },
    required: ["tool"],
  },
};

const isLazy = (entry: ToolEntry) => "load" in entry;
const answersTo = (entry: ToolEntry, name: string) =>
  entry.name === name || (isLazy(entry) && entry.group === true && name.startsWith(`${entry.name}__`));
const summaryOf = (entry: ToolEntry) => (isLazy(entry) ? entry.summary : entry.description.split(/\.\s|\n/, 1)[0]);

export class Toolbox {
  private readonly entries: ToolEntry[];

  /** A tool must be on each of `limits`, by its own name or its group's. */
  constructor(
    all: readonly ToolEntry[],
    private readonly limits: string[][],
  ) {
    this.entries = all.filter((entry) => limits.every((names) => names.some((name) => answersTo(entry, name))));
  }

  async describe(promoted: string[]): Promise<{ tools: ToolSpec[]; catalogue: Section[] }> {
    const isFront = (entry: ToolEntry) => entry.front || promoted.includes(entry.name);
    const listed = this.entries.filter((entry) => !isFront(entry));
    const tools: ToolSpec[] = [];
    for (const { name } of this.entries.filter(isFront)) {
      const tool = await this.load(name);
      if (tool) tools.push({ name, description: tool.description, parameters: await schemaOf(tool) });
    }
    if (!listed.length) return { tools, catalogue: [] };
    const lines = listed.map((entry) => `${entry.name}: ${summaryOf(entry)}`);
    const text = ["Catalogue, reached with the use tool:", ...lines].join("\n");
    return { tools: [...tools, USE], catalogue: [{ name: "catalogue", text }] };
  }

  /** The tool that a call means, and its repaired arguments. */
  async resolve(name: string, args: Json): Promise<{ tool: Tool; args: Json }> {
    if (name.toLowerCase() !== USE.name) {
      const tool = await this.find(name);
      return { tool, args: repair(args, await schemaOf(tool)) };
    }
    const given = repair(args, USE.parameters);
    const { tool: inner, args: innerArgs, ...rest } = isObject(given) ? given : {};
    if (typeof inner !== "string") throw new SwornError("invalid", "Invalid arguments for use: name a tool.");
    if (innerArgs !== undefined || Object.keys(rest).length) return this.resolve(inner, innerArgs ?? rest);
    const tool = await this.find(inner);
    const run = async () => `${tool.description}\nArguments: ${JSON.stringify(await schemaOf(tool))}`;
    return { tool: { ...USE, input: USE.parameters, readOnly: true, run }, args: given };
  }

  private async find(name: string): Promise<Tool> {
    const tool = (await this.load(name)) ?? (await this.load(usualName(name)));
    if (tool) return tool;
    const known = this.entries.map((entry) => entry.name).join(", ");
    throw new SwornError("not_found", `Unknown tool "${name}". The tools are: ${known || "none"}.`);
  }

  private async load(name: string): Promise<Tool | undefined> {
    const entry = this.entries.find((candidate) => answersTo(candidate, name));
    if (!entry) return undefined;
    const allowed =
      name === entry.name || this.limits.every((names) => names.includes(name) || names.includes(entry.name));
    return allowed ? (isLazy(entry) ? entry.load(name) : entry) : undefined;
  }
}
