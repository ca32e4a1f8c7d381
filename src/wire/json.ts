import { type Fields, isObject } from "../core/fields.ts";

export { type Fields, isObject };

const ESCAPES = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

/** JSON with no half of a surrogate pair in it, which providers refuse. */
export function json(value: unknown): string {
  const text = JSON.stringify(value);
  return text.includes("\\ud") ? text.replace(ESCAPES, (found) => (found.length === 2 ? found : "\ufffd")) : text;
}

/** An object's JSON without its closing brace, so that more fields can follow. */
export const opened = (value: object): string => json(value).slice(0, -1);

/** The last fields of an object that is open, and its closing brace. */
export function closing(fields: object): string {
  const text = json(fields);
  return text === "{}" ? "}" : `,${text.slice(1)}`;
}

export function parseObject(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Objects are merged at any depth, and `null` removes a field. */
export function merge(base: Fields, over: Fields = {}): Fields {
  const merged = { ...base };
  for (const [key, value] of Object.entries(over)) {
    const under = merged[key];
    merged[key] = isObject(value) && isObject(under) ? merge(under, value) : (value ?? undefined);
  }
  return merged;
}

export const asText = (value: unknown): string => (typeof value === "string" ? value : "");

export const asCount = (value: unknown): number => (Number.isSafeInteger(value) ? Math.max(0, value as number) : 0);

/** The objects in what should be a list of them. */
export const objectsIn = (value: unknown): Fields[] => (Array.isArray(value) ? value.filter(isObject) : []);
