// Makes harmless what a command left where no mount could guard. Nothing is deleted, since it may be the user's.
import { randomUUID } from "node:crypto";
import { renameSync, symlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { inFolder, makeFolder, writeFile } from "./files.ts";
import { HEADER, HOOKS, type Line, linesOf } from "./git.ts";
import type { Guard } from "./guards.ts";
import type { Policy } from "./policy.ts";
import { peek, textOfFile, trace } from "./site.ts";

const HELD = ".sworn-held";

/** What `git init`, `git clone` and a usual first set-up write. None of it names a program or more settings. */
const HARMLESS = new RegExp(
  `^(${[
    "core.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)",
    "core.(autocrlf|safecrlf|eol|quotepath|longpaths|sharedrepository|sparsecheckout(cone)?)",
    "remote.[*].(url|pushurl|fetch|push|mirror|tagopt|prune|promisor|partialclonefilter|gh-resolved)",
    "(extensions|index|color|advice|branch.[*]).[a-z-]+",
    "submodule.([*].)?(url|active|branch)",
    "user.(name|email|signingkey)|(commit|tag).gpgsign|init.defaultbranch|pull.(rebase|ff)|push.(default|autosetupremote)",
    "gc.auto|fetch.prune|merge.conflictstyle|receive.denynonfastforwards|lfs.(repositoryformatversion|[*].access)",
  ]
    .join("|")
    .replaceAll(".", "\\.")})$`,
);

function setAside(path: string): string[] {
  const name = basename(path) + HELD + (peek(path + HELD) ? `-${randomUUID().slice(0, 8)}` : "");
  inFolder(dirname(path), (held) => renameSync(join(held, basename(path)), join(held, name)));
  return [`${path} is now named ${name}`];
}

function commentOut(path: string, policy: Policy): string[] {
  const isHarmless = ({ text, key, value }: Line) => {
    if (!key) return HEADER.test(text) || /^\s*([#;]|$)/.test(text);
    // The next line would be part of this value, and so not what it seems.
    if (/\\\r?$/.test(text)) return false;
    if (key === "core.worktree") return policy.ruleFor(trace(resolve(dirname(path), value)).path) === "write";
    return HARMLESS.test(key);
  };
  const text = textOfFile(path);
  // It is too large to read, or no plain file.
  if (!text && peek(path)?.size) return setAside(path);
  const lines = linesOf(text);
  const harmful = new Set(lines.filter((line) => !isHarmless(line)));
  if (!harmful.size) return [];
  writeFile(path, Buffer.from(lines.map((line) => (harmful.has(line) ? `#${line.text}` : line.text)).join("\n")));
  const keys = new Set([...harmful].map(({ key }) => key ?? "a line"));
  return [`in ${path}, ${[...keys].slice(0, 10).join(", ")} is commented out`];
}

/** A hook that reads the same as in one of the folders `like` is the user's own. */
function setHooksAside(folder: string, like: string[]): string[] {
  const textIn = (from: string, name: string) => textOfFile(trace(join(from, name)).path);
  const isUsers = (name: string, text: string) => text && like.some((from) => textIn(from, name) === text);
  return HOOKS.filter((name) => peek(join(folder, name)) && !isUsers(name, textOfFile(join(folder, name)))).flatMap(
    (name) => setAside(join(folder, name)),
  );
}

/** For a guarded path that was real, and held nothing, before the command. Returns what it did. */
export function disarm({ path, kind }: Pick<Guard, "path" | "kind">, policy: Policy, like: string[] = []): string[] {
  const [link] = trace(path).links;
  const found = peek(link ?? path);
  if (!found) return [];
  if (link) return setAside(link);
  // A folder that is closed now could be opened later.
  if (kind === "hooks" && (found.mode & 0o700) === 0o700)
    return setHooksAside(path, [...like, ...policy.guards.user.templates.map((from) => join(from, "hooks"))]);
  return kind === "settings" && found.isFile() ? commentOut(path, policy) : setAside(path);
}

export function restoreLink(path: string, target: string): string[] {
  const [first] = trace(path).links;
  const done = first || peek(path) ? setAside(first ?? path) : [];
  makeFolder(dirname(path));
  inFolder(dirname(path), (held) => symlinkSync(target, join(held, basename(path))));
  return [...done, `the link ${path} is put back`];
}
