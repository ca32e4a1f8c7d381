// A server's questions for the user, one field at a time. Each is named as the server's, and is recorded.
import type { ElicitRequest, ElicitResult } from "@modelcontextprotocol/client";
import { type Lane, oneLine } from "../../plugin/index.ts";

type Value = NonNullable<ElicitResult["content"]>[string];

interface Field {
  type?: string;
  title?: string;
  description?: string;
  default?: Value;
  enum?: string[];
  oneOf?: { const: string }[];
  anyOf?: { const: string }[];
  items?: Field;
}

const TRIES = 3;

const choicesOf = ({ items, ...field }: Field): string[] | undefined =>
  items ? choicesOf(items) : (field.enum ?? (field.oneOf ?? field.anyOf)?.map((choice) => choice.const));

function typed(text: string, { type }: Field): Value {
  if (type === "array") return text.split(",").map((item) => item.trim());
  if (type === "boolean" && /^(y|yes|true|n|no|false)$/i.test(text)) return /^[yt]/i.test(text);
  return (type === "number" || type === "integer") && Number.isFinite(Number(text)) ? Number(text) : text;
}

export async function elicit(server: string, params: ElicitRequest["params"], lane: Lane): Promise<ElicitResult> {
  const intro = `The MCP server ${server} asks: ${oneLine(params.message, 2000)}`;
  if (params.mode === "url") {
    const { allow } = await lane.ask({
      type: "approval",
      text: `${intro}\nTo agree, open this yourself: ${params.url}`,
    });
    return { action: allow ? "accept" : "decline" };
  }
  const { properties, required = [] } = params.requestedSchema;
  const fields = Object.entries(properties as Record<string, Field>);
  if (!fields.length && !(await lane.ask({ type: "approval", text: intro })).allow) return { action: "decline" };
  const { Validator } = await import("@cfworker/json-schema");
  const content: Record<string, Value> = {};
  for (const [name, field] of fields) {
    const usual = field.default === undefined ? "" : ` (${field.default} if empty)`;
    const label = `${oneLine([field.title ?? name, field.description].filter(Boolean).join(": "), 500)}${usual}`;
    const options = field.type === "boolean" ? ["yes", "no"] : choicesOf(field);
    for (let tries = 0, problem: string | undefined = ""; problem !== undefined; tries++) {
      if (tries === TRIES) return { action: "cancel" };
      const { allow, text = "" } = await lane.ask({
        type: "input",
        text: `${intro}\n${label}\n${problem}`.trim(),
        options,
      });
      if (!allow) return { action: "decline" };
      const value = text.trim() ? typed(text.trim(), field) : field.default;
      if (value === undefined) problem = required.includes(name) ? "This needs an answer." : undefined;
      else problem = new Validator(structuredClone(field) as object).validate(value).errors[0]?.error;
      if (value !== undefined && !problem) content[name] = value;
    }
  }
  return { action: "accept", content };
}
