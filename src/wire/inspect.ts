// Reads a request that somebody else built. Only what is known to be harmless passes: a new field may have a new price.
import type { Inspection } from "./codec.ts";
import { type Fields, isObject } from "./json.ts";

/** A cache marker sits no deeper than a block within a tool's result. */
const DEEPEST_MARKER = 8;

export class Inspector {
  readonly found: Inspection = { images: 0, imageBytes: 0 };

  refuse(reason: string): void {
    this.found.unbounded ??= reason;
  }

  /** The object, which may have only the fields that `known` lists. */
  object(value: unknown, known: string): Fields {
    if (value === undefined || value === null) return {};
    if (!isObject(value)) this.refuse("it has a value where an object belongs");
    const fields = isObject(value) ? value : {};
    const names = known.split(/\s+/);
    const unknown = Object.keys(fields).find((name) => !names.includes(name));
    if (unknown !== undefined) this.refuse(`it has the field "${unknown.slice(0, 40)}"`);
    return fields;
  }

  /** The objects of a list. Plain text in its place holds none. */
  list(value: unknown): Fields[] {
    if (value === undefined || value === null || typeof value === "string") return [];
    if (Array.isArray(value) && value.every(isObject)) return value;
    this.refuse("it has a value where a list belongs");
    return [];
  }

  /** The `type` of a part or tool, which must be one that `known` lists. */
  type(type: unknown, known: string): unknown {
    if (!known.split(" ").includes(String(type)))
      this.refuse(`it has a part or tool of type "${String(type).slice(0, 40)}"`);
    return type;
  }

  /** An image as base64 or a data URL. The size of one that the provider fetches is unknown. */
  image(data: unknown): void {
    const base64 = typeof data === "string" ? data.replace(/^data:image\/[\w.+-]+;base64,/, "") : ":";
    if (base64.includes(":")) this.refuse("it has media that is not an inline image");
    this.found.images++;
    this.found.imageBytes += base64.length;
  }

  /** The largest of the fields that can hold the output cap. */
  cap(...values: unknown[]): void {
    const caps = values.filter((value) => value !== undefined);
    if (!caps.every((cap) => Number.isSafeInteger(cap) && Number(cap) > 0))
      this.refuse("its output cap is not a count");
    else if (caps.length) this.found.maxOutput = Math.max(...(caps as number[]));
  }
}

/** Parsers disagree on which of two fields of one name counts, so the provider might read what was not inspected. */
function repeatsField(text: string): boolean {
  const scopes: Set<string>[] = [];
  const marks = /["{}]/g;
  const colon = /\s*:/y;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    if (mark[0] === "{") scopes.push(new Set());
    else if (mark[0] === "}") scopes.pop();
    else {
      let end = mark.index + 1;
      while (text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
      marks.lastIndex = colon.lastIndex = end + 1;
      // Deeper objects are a call's arguments, which are the model's own text.
      if (scopes.length > 3 || !colon.test(text)) continue;
      const name = JSON.parse(text.slice(mark.index, end + 1));
      if (scopes.at(-1)?.has(name)) return true;
      scopes.at(-1)?.add(name);
    }
  }
  return false;
}

const asksLongCache = (value: unknown, depth = 0): boolean =>
  typeof value === "object" &&
  value !== null &&
  depth < DEEPEST_MARKER &&
  Object.entries(value).some(([name, field]) =>
    name === "cache_control" || name === "cachePoint" ? (field?.ttl ?? "5m") !== "5m" : asksLongCache(field, depth + 1),
  );

export function inspect(body: Uint8Array, known: string, walk: (request: Fields, look: Inspector) => void): Inspection {
  const look = new Inspector();
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(body);
    const request = look.object(JSON.parse(text) ?? 0, known);
    if (repeatsField(text)) look.refuse("it has a field twice");
    if (typeof request.model === "string") look.found.model = request.model;
    if (asksLongCache(request)) look.found.longCache = true;
    walk(request, look);
  } catch {
    look.refuse("it is not JSON");
  }
  return look.found;
}
