// Keys that the user saved: one file each, in Sworn's data, which the sandbox cannot read.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { SwornError } from "../core/index.ts";
import { replaceFile } from "./own-file.ts";
import type { Paths } from "./paths.ts";

const VARIABLE = /^[A-Za-z_]\w*$/;
const folderOf = (paths: Paths) => `${paths.data}/api-keys`;

/** Saves a key under its variable's name, such as `OPENAI_API_KEY`, for this user alone. Returns the file. */
export function saveKey(paths: Paths, name: string, key: string): string {
  if (!VARIABLE.test(name)) throw new SwornError("usage", "A key's name is a variable, such as OPENAI_API_KEY.");
  if (!/^\S+$/.test(key.trim())) {
    throw new SwornError("usage", `The key for ${name} is empty or holds white space. Paste the key alone.`);
  }
  const file = keyFile(paths, name);
  replaceFile(file, `${key.trim()}\n`);
  return file;
}

export const keyFile = (paths: Paths, name: string): string => `${folderOf(paths)}/${name}`;

export function savedKey(paths: Paths, name: string): string | undefined {
  const file = keyFile(paths, name);
  return VARIABLE.test(name) && existsSync(file) ? new TextDecoder().decode(readFileSync(file)).trim() : undefined;
}

export const savedKeys = (paths: Paths): (string | undefined)[] =>
  existsSync(folderOf(paths)) ? readdirSync(folderOf(paths)).map((name) => savedKey(paths, name)) : [];
