// The kinds of agent that can be named: Markdown files as other harnesses write them, and plugins' outside agents.
import { usualName } from "../../core/arguments.ts";
import type { OutsideAgent } from "../../plugin/agents.ts";
import { type Document, findDocuments } from "../../plugin/documents.ts";
import { type Host, type Lane, messageOf } from "../../plugin/index.ts";
import type {} from "../../plugin/models.ts";

export type AgentType = Document | OutsideAgent;

export async function findTypes(host: Host): Promise<AgentType[]> {
  const outside = host.mounted().flatMap((parts) => parts.agents ?? []);
  const files = host.find("workspace") ? await findDocuments(host, "agents") : [];
  return [...outside, ...files.filter((file) => !outside.some(({ name }) => name === file.name))];
}

/** `Read, Grep`, `Read Grep` or a YAML list. A pattern such as `Bash(git diff:*)` stays whole. */
const namesIn = (value: unknown): string[] =>
  typeof value === "string" || Array.isArray(value) ? (String(value).match(/[^\s,(]+(\([^)]*\))?/g) ?? []) : [];

const spellings = (name: string) => [name, usualName(name), name.replace(/^mcp__/, "")];

/** Undefined leaves it all its parent's tools. What cannot be honoured exactly is left out. */
export function toolsOf({ fields, path }: Document, { session }: Lane): string[] | undefined {
  const listed = namesIn(fields.tools);
  const switches = typeof fields.tools === "object" ? Object.entries(fields.tools ?? {}) : [];
  const barred = [...namesIn(fields.disallowedtools), ...switches.flatMap(([name, on]) => (on === false ? name : []))]
    .map((name) => name.replace(/\(.*/, ""))
    .flatMap(spellings)
    .flatMap((name) => (name === "bash" ? [name, "terminal"] : name));
  const isLimited = Array.isArray(fields.tools) || (listed.length > 0 && !listed.includes("*"));
  if (!isLimited && !barred.length) return undefined;
  const patterns = listed.filter((name) => name.includes("("));
  if (patterns.length)
    session.notice(`${path}: ${patterns.join(", ")} is left out. Name the whole tool, and narrow it with permissions.`);
  const allowed = isLimited ? listed.flatMap(spellings) : session.tools.map(({ name }) => name);
  const overlap = (a: string, b: string) => `${a}__`.startsWith(`${b}__`) || `${b}__`.startsWith(`${a}__`);
  return [...new Set(allowed)].filter((name) => !barred.some((other) => overlap(name, other)));
}

const undated = (id: string) => id.replace(/-\d{8}.*/, "");

/** Undefined inherits. Only a `provider/id` in a file of the user's own leads to another provider. */
export async function modelOf({ fields, scope, path }: Document, lane: Lane): Promise<string | undefined> {
  const wanted = typeof fields.model === "string" ? fields.model.trim() : "";
  if (/^(inherit)?$/i.test(wanted)) return undefined;
  const { session } = lane;
  const current = await lane.chosenRoute();
  const { provider, model } = current;
  const family = /^(sonnet|opus|haiku)$/i.exec(wanted)?.[0].toLowerCase();
  if (family ? model.includes(family) : wanted === model) return undefined;
  let cause = `${provider} has no such model`;
  try {
    const offered = ((await session.find("models")?.list({ provider })) ?? []).map(({ choice }) => choice);
    // The same start keeps a gateway's vendor and a cloud's region.
    const line = `${provider}/${/^.*claude-/.exec(model)?.[0] ?? "claude-"}${family}-`;
    const matches = offered.filter((choice) => (family ? choice.startsWith(line) : choice === `${provider}/${wanted}`));
    const newest = matches.sort((a, b) => undated(b).localeCompare(undated(a), "en", { numeric: true }))[0];
    const choice = newest ?? (wanted.includes("/") ? wanted : undefined);
    const route = choice && (await session.find("model")?.route(choice, current));
    if (route && (route.provider === provider || (scope === "user" && wanted.startsWith(`${route.provider}/`))))
      return choice;
    if (route) cause = "only your own agent files may choose another provider";
  } catch (error) {
    cause = messageOf(error).replace(/\.$/, "");
  }
  session.notice(`${path} asks for the model ${wanted}, but ${cause}. It uses ${model}.`);
  return undefined;
}

export function limitsOf({ fields }: Document): { readOnly: boolean; maxSteps?: number } {
  const steps = Number(fields.maxturns ?? fields.maxsteps);
  return {
    readOnly: /^true$/i.test(String(fields.readonly)) || /^plan$/i.test(String(fields.permissionmode)),
    maxSteps: steps > 0 ? steps : undefined,
  };
}
