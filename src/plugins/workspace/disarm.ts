// Makes harmless what a command left where no mount could guard. Nothing is deleted, since it may be the user's.
import { randomUUID } from "node:crypto";
import { renameSync, symlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { inFolder, makeFolder, writeFile } from "./files.ts";
import { HEADER, type Line, linesOf } from "./git.ts";
import type { Guard } from "./guards.ts";
import type { Policy } from "./policy.ts";
import { entriesOf, peek, textOfFile, trace } from "./site.ts";

const HELD = ".sworn-held";

/** What `git init`, `git clone` and a usual first set-up write. None of it names a program or more settings. */
const HARMLESS = new RegExp(
  `^(${[
    "core.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)",
    "core.(autocrlf|safecrlf|eol|quotepath|sparsecheckout(cone)?)",
    "remote.[*].(url|pushurl|fetch|push|mirror|tagopt|prune|promisor|partialclonefilter|gh-resolved)",
    "(extensions|index|color|advice|branch.[*]).[a-z-]+",
    "submodule.([*].)?(url|active)",
    "user.(name|email)|(commit|tag).gpgsign|init.defaultbranch|pull.(rebase|ff)|push.(default|autosetupremote)",
    "gc.auto|lfs.repositoryformatversion",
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

function setHooksAside(folder: string, policy: Policy): string[] {
  const isUsers = (name: string, text: string) =>
    text && policy.guards.user.templates.some((from) => textOfFile(trace(join(from, "hooks", name)).path) === text);
  // No hook has a dot in its name.
  const hooks = entriesOf(folder).filter(({ name }) => !name.includes("."));
  return hooks.flatMap(({ name }) =>
    isUsers(name, textOfFile(join(folder, name))) ? [] : setAside(join(folder, name)),
  );
}

/** For a guarded path that was real, and held nothing, before the command. Returns what it did. */
export function disarm({ path, kind }: Pick<Guard, "path" | "kind">, policy: Policy): string[] {
  const [link] = trace(path).links;
  const found = peek(link ?? path);
  if (!found) return [];
  if (link) return setAside(link);
  // Git runs the hooks of a folder that cannot be listed.
  if (kind === "hooks" && (found.mode & 0o700) === 0o700) return setHooksAside(path, policy);
  return kind === "settings" && found.isFile() ? commentOut(path, policy) : setAside(path);
}

export function restoreLink(path: string, target: string): string[] {
  const [first] = trace(path).links;
  const done = first || peek(path) ? setAside(first ?? path) : [];
  makeFolder(dirname(path));
  inFolder(dirname(path), (held) => symlinkSync(target, join(held, basename(path))));
  return [...done, `the link ${path} is put back`];
}
