// Reads git's folders and settings without git, since a file tool needs the answer before each write.
import { dirname, join, resolve } from "node:path";
import { peek, textOfFile, trace } from "./site.ts";

/** The names that git runs, from githooks(5). */
export const HOOKS =
  `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
  post-commit pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc reference-transaction post-index-change
  pre-receive update proc-receive post-receive post-update push-to-checkout sendemail-validate fsmonitor-watchman
  p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit`.split(/\s+/);

/** A part of a settings file. One with no `key` is a header, a comment, or something that is not understood. */
export interface Line {
  text: string;
  /** Such as `remote.*.url`, in lower case. */
  key?: string;
  value: string;
}

export const HEADER = /^\s*\[([\w.-]+)([ \t]+"(?:[^"\\\n]|\\.)*")?\]/;

export function linesOf(settings: string): Line[] {
  let section: string | undefined;
  const part = (text: string): Line[] => {
    const header = HEADER.exec(text);
    if (header) {
      section = `${header[1]}${header[2] ? ".*" : ""}`;
      return [{ text: header[0], value: "" }, ...(text === header[0] ? [] : part(text.slice(header[0].length)))];
    }
    const [, name, rest = ""] = /^\s*([\w-]+)\s*(?:=(.*)|[#;].*)?$/s.exec(text) ?? [];
    const bare = /^(?:"(?:[^"\\]|\\.)*"|\\.|[^"#;\\])*/.exec(rest)?.[0] ?? "";
    const value = bare.trim().replace(/\\(.)|"/g, "$1");
    return [{ text, key: name && section && `${section}.${name}`.toLowerCase(), value }];
  };
  return settings.split("\n").flatMap(part);
}

export interface Settings {
  /** Those that were asked for, and all that they include under any condition. */
  files: string[];
  /** Each `core.hooksPath`. A relative one is from the top of a work tree. */
  hooks: string[];
  templates: string[];
}

export function settingsIn(first: string[], home: string): Settings {
  const files = new Set(first);
  const [hooks, templates]: [string[], string[]] = [[], []];
  // A set's iterator also visits what is added on the way. Git follows ten levels, and a loop may never repeat a name.
  for (const file of files)
    for (const { key, value } of files.size > 100 ? [] : linesOf(textOfFile(trace(file).path))) {
      const path = value.replace(/^~(?=\/|$)/, () => home);
      if (!path) continue;
      if (key === "core.hookspath") hooks.push(path);
      if (key === "init.templatedir") templates.push(path);
      if (key === "include.path" || key === "includeif.*.path") files.add(resolve(dirname(file), path));
    }
  return { files: [...files], hooks, templates };
}

export interface Repository {
  /** Its own git folder. A linked worktree's is inside `common`. */
  git: string;
  common: string;
  /** The top of its work tree, where that is known. */
  top?: string;
}

export const repository = (git: string, top?: string): Repository => ({
  git,
  common: /\/worktrees\/[^/]+$/.test(git) ? dirname(dirname(git)) : git,
  top,
});

/** The repository whose work tree starts in this very folder. */
export function repositoryAt(top: string): Repository | undefined {
  const dotGit = join(top, ".git");
  const found = peek(dotGit);
  if (!found?.isFile()) return found && repository(trace(dotGit).path, top);
  const named = /^gitdir: (.+)/.exec(textOfFile(dotGit))?.[1];
  return named ? repository(trace(resolve(top, named)).path, top) : undefined;
}

/** Each repository that holds this path, the nearest first. */
export function* repositoriesOver(path: string): Generator<Repository> {
  const found = repositoryAt(path);
  if (found) yield found;
  if (path !== "/") yield* repositoriesOver(dirname(path));
}
