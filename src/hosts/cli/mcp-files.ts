// Changes one server in a file, and leaves the rest of it, comments too, as it is.
import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { SwornError } from "../../plugin/index.ts";
import { parseJsonc } from "../../plugin/jsonc.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import { projectPlace, projectPlaces, userPlace } from "../../profiles/places.ts";
import { readPlainFile, serversKey } from "../../settings/files.ts";
import { placeOf } from "./show-settings.ts";

interface Flags {
  cd?: string;
  project?: boolean;
  env?: string[];
  header?: string[];
  transport?: string;
}

function open({ cd, project }: Flags) {
  const { cwd, paths } = placeOf(cd);
  const { servers: path, base } = project ? (projectPlaces(cwd).at(-1) ?? projectPlace(cwd)) : userPlace(paths);
  const exists = existsSync(path);
  const bytes = exists ? readPlainFile(path) : Buffer.from("{}\n");
  const file = parseJsonc(bytes, path) as Record<string, object | undefined>;
  const key = serversKey(file, path);
  return {
    cwd,
    base,
    path,
    has: (name: string) => Object.hasOwn(file[key] ?? {}, name),
    set(name: string, server: object | undefined) {
      const text = new TextDecoder().decode(bytes);
      const edits = modify(text, [key, name], server, { formattingOptions: { insertSpaces: true, tabSize: 2 } });
      const mode = exists ? statSync(path).mode & 0o777 : project ? 0o644 : 0o600;
      // The user's own file may be a link into their dotfiles. A project's link is not followed.
      replaceFile(exists && !project ? realpathSync(path) : path, applyEdits(text, edits), mode);
      return project ? " To use the project's files as they are now, run: sworn trust" : "";
    },
  };
}

function pairs(list: string[] | undefined, mark: string): Record<string, string> | undefined {
  const split = (pair: string) => {
    const at = pair.indexOf(mark);
    if (at < 1) throw new SwornError("usage", `Write each variable as NAME=VALUE, and each header as "Name: value".`);
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  };
  return list && Object.fromEntries(list.map(split));
}

export function addServer(name: string, target: string, args: string[], flags: Flags): string {
  const file = open(flags);
  if (file.has(name)) throw new SwornError("usage", `${file.path} already has a server ${name}. Remove it first.`);
  const isUrl = /^https?:\/\//i.test(target);
  if (
    isUrl
      ? args.length || flags.env || flags.transport === "stdio"
      : flags.header || /http|sse/.test(flags.transport ?? "")
  )
    throw new SwornError("usage", "An http(s) URL goes with --header, and a command with arguments and --env.");
  // The server will start in its file's folder, so a path that was typed here is written out in full.
  const full = (word: string) =>
    file.base !== file.cwd && /[./]/.test(word) && existsSync(resolve(file.cwd, word)) ? resolve(file.cwd, word) : word;
  const server = isUrl
    ? { type: flags.transport ?? "http", url: target, headers: pairs(flags.header, ":") }
    : { command: full(target), args: args.map(full), env: pairs(flags.env, "=") };
  return `Added ${name} to ${file.path}.${file.set(name, server)}`;
}

export function removeServer(name: string, flags: Flags): string {
  const file = open(flags);
  const hint = flags.project ? "" : " If it is the project's, add --project.";
  if (!file.has(name)) throw new SwornError("not_found", `${file.path} has no server ${name}.${hint}`);
  return `Removed ${name} from ${file.path}.${file.set(name, undefined)}`;
}
