// Settings as a person reads them: each value, with the layer that it came from.
import { isObject } from "../core/fields.ts";
import { isWhole, type Layer } from "./layers.ts";

export interface Row {
  setting: string;
  value: unknown;
  origin: string;
}

const HIDDEN = "[hidden]";
const PRIVATE = /^(env|headers|clientSecret|privateKey)$/;
const REFERENCE = /^(\w+ )?\$(\w+|\{\w+\})$/;
const SECRET_FLAG = /^-\S*(key|token|secret|password|header|auth)[\w-]*$/i;
const ASSIGNED = /((?:key|token|secret|password|auth)[\w-]{0,20}=|\bBearer )(?!\$)[^\s&"']+/gi;
const LOGIN = /(:\/\/[^\s/:@]*:)[^\s/]+@/g;

/** Hides what sits where secrets are usually put. A reference to a variable stays. */
export function withoutSecrets(value: unknown, isPrivate = false): unknown {
  if (typeof value === "string")
    return isPrivate && !REFERENCE.test(value)
      ? HIDDEN
      : value.replace(ASSIGNED, `$1${HIDDEN}`).replace(LOGIN, `$1${HIDDEN}@`);
  if (Array.isArray(value))
    return value.map((item, at) => withoutSecrets(item, isPrivate || SECRET_FLAG.test(String(value[at - 1]))));
  if (!isObject(value)) return value;
  const hide = ([key, inner]: [string, unknown]) => [key, withoutSecrets(inner, isPrivate || PRIVATE.test(key))];
  return Object.fromEntries(Object.entries(value).map(hide));
}

/** One row for each value in force, and for each item of a list that adds up. */
export function rowsOf(layers: Layer[]): Row[] {
  const rows = new Map<string, Row>();
  const visit = (path: string[], value: unknown, origin: string) => {
    const setting = path.join(".");
    if (isObject(value) && !isWhole(path))
      for (const [key, inner] of Object.entries(value)) visit([...path, key], inner, origin);
    else if (Array.isArray(value) && !isWhole(path))
      for (const item of value) rows.set(`${setting}\0${JSON.stringify(item)}`, { setting, value: item, origin });
    else if (value !== undefined) rows.set(setting, { setting, value, origin });
  };
  for (const { settings, origin } of layers) visit([], settings, origin);
  return [...rows.values()].sort((a, b) => a.setting.localeCompare(b.setting));
}
