// Finds the Markdown files that extend an agent, in the project, the user's folders and plugins. The nearest wins.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, SwornError, type Workspace } from "../core/index.ts";
import { oncePer } from "../core/once.ts";
import { gather } from "./bytes.ts";
import type {} from "./changes.ts";
import { decodeText, type Markdown, parseMarkdown } from "./front-matter.ts";
import type { Host } from "./parts.ts";
import { type Paths, projectKey } from "./paths.ts";

export type DocumentKind = "skills" | "prompts" | "agents";
export type Files = Pick<Workspace, "stat" | "list" | "read">;

export interface Folder {
  path: string;
  scope: "project" | "user" | "plugin";
  /** A project's files are read through the workspace, so that a link cannot reach what the walls hide. */
  files: Files;
}

export interface Document extends Markdown, Folder {
  name: string;
  /** One line: from the front matter, else the first of the body. */
  description: string;
}

const MAX_DOCUMENT = 2 ** 20;
const MAX_OWN_FILE = 16 * 2 ** 20;
const MAX_DEPTH = 3;
const MAX_ENTRIES = 5000;

const typeOf = (entry: { isFile(): boolean; isDirectory(): boolean }) =>
  entry.isFile() ? "file" : entry.isDirectory() ? "directory" : "other";

/** This machine's files, with no walls: only for folders that the agent cannot write. */
export const ownFiles: Files = {
  async stat(path) {
    const info = statSync(path, { throwIfNoEntry: false });
    return info && { type: typeOf(info), size: info.size, modified: info.mtimeMs };
  },
  list: async (path) =>
    readdirSync(path, { withFileTypes: true }).map((entry) => ({ name: entry.name, type: typeOf(entry) })),
  async *read(path) {
    const info = statSync(path);
    if (!info.isFile() || info.size > MAX_OWN_FILE) throw new SwornError("invalid", "it is not a file of up to 16 MB");
    yield readFileSync(path);
  },
};

export const memoryFolder = (paths: Paths, project: string): string => join(paths.data, "memory", projectKey(project));

export const noteFiles = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).filter((file) => /^[^.].*\.md$/i.test(file)) : [];

/** The working folder and its parents up to the repository's root. Outside a repository, the working folder alone. */
export const projectFolders = oncePer(async (workspace: Workspace): Promise<string[]> => {
  const chain: string[] = [];
  for (let folder = workspace.root; folder !== chain.at(-1); folder = dirname(folder)) {
    chain.push(folder);
    if (await workspace.stat(join(folder, ".git")).catch(() => undefined)) return chain;
  }
  return [workspace.root];
});

/** The workspace for what may enter a prompt with no call to carry its labels. */
export function unlabelled(host: Host, workspace: Workspace): Workspace {
  const hide = host.find("hidden")?.paths() ?? [];
  return hide.length ? workspace.within({ hide }) : workspace;
}

/** The folders of one kind that exist, nearest first. Call it once every plugin is mounted. */
export async function documentFolders(host: Host, kind: DocumentKind): Promise<Folder[]> {
  const whole = host.use("workspace");
  const workspace = unlabelled(host, whole);
  const shared = [`.agents/${kind}`, `.claude/${kind === "prompts" ? "commands" : kind}`];
  const outside = (scope: Folder["scope"]) => (path: string) => {
    const exposed = path.startsWith(`${workspace.root}/`) && whole.mayWrite(path);
    return { path, scope, files: exposed ? workspace : ownFiles };
  };
  const folders: Folder[] = [
    ...(await projectFolders(workspace)).flatMap((folder) =>
      [`.sworn/${kind}`, ...shared].map(
        (name): Folder => ({ path: join(folder, name), scope: "project", files: workspace }),
      ),
    ),
    ...[join(host.paths.config, kind), ...shared.map((name) => join(host.paths.home, name))].map(outside("user")),
    ...host.mounted().flatMap((parts) => (parts.resources?.[kind] ?? []).map(outside("plugin"))),
  ];
  const found = await Promise.all(folders.map(({ path, files }) => files.stat(path).catch(() => undefined)));
  return folders.filter((_, index) => found[index]?.type === "directory");
}

/** A text file as any editor saved it. */
export const readText = async (files: Files, path: string, most = MAX_DOCUMENT): Promise<string> =>
  decodeText(await gather(files.read(path), most, "it"));

export const notLoaded = (path: string, error: unknown): string =>
  `${path} was not loaded: ${messageOf(error).replace(/\.$/, "")}.`;

export async function readDocument(place: Folder, fallbackName: string): Promise<Document> {
  const { fields, body } = await parseMarkdown(await readText(place.files, place.path));
  const given = (key: string) => (typeof fields[key] === "string" ? fields[key].trim() : "");
  const name = (given("name") || fallbackName).replace(/\s+/g, "-").toLowerCase();
  if (!/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:-]{0,79}$/u.test(name)) {
    throw new SwornError("invalid", "its name must be up to 80 letters, digits, dots and hyphens");
  }
  const description = given("description") || (body.split("\n", 1)[0] ?? "").replace(/^#+/, "");
  if (!description && !body) throw new SwornError("invalid", "it is empty");
  return { ...place, fields, body, name, description: description.replace(/\s+/g, " ").trim().slice(0, 1024) };
}

/**
 * Every document of a kind, sorted by name. A skill is a folder with a SKILL.md; the others are `NAME.md`.
 * A file that cannot be loaded is named in a notice, and the rest work. Call it from the `open` hook on.
 */
export async function findDocuments(host: Host, kind: DocumentKind): Promise<Document[]> {
  const skip = (path: string) => (error: unknown) => {
    host.session().notice(notLoaded(path, error));
    return [];
  };
  let entries = 0;

  async function search(folder: Folder, trail: string[]): Promise<Document[]> {
    const at = (name: string) => ({ ...folder, path: join(folder.path, name) });
    const load = (file: string, name: string) =>
      readDocument(at(file), name).then(Array.of<Document>, skip(at(file).path));
    const maybeSkill = kind === "skills" && trail.length > 0;
    // Trying the usual name saves listing the folder. If that fails, the listing finds out why.
    const usual = maybeSkill && (await readDocument(at("SKILL.md"), trail.at(-1) ?? "").catch(() => undefined));
    if (usual) return [usual];
    const listed = (await folder.files.list(folder.path)).filter(({ name }) => !/^\.|^node_modules$/.test(name));
    const skill = maybeSkill && listed.find(({ name }) => name.toLowerCase() === "skill.md");
    if (skill) return load(skill.name, trail.at(-1) ?? "");
    entries += listed.length;
    if (entries > MAX_ENTRIES) throw new SwornError("limit", `there are over ${MAX_ENTRIES} files of ${kind}`);

    const visit = async ({ name, type }: (typeof listed)[number]) => {
      if (kind !== "skills" && /\.md$/i.test(name)) return load(name, [...trail, name.slice(0, -3)].join(":"));
      if (type === "file" || trail.length === MAX_DEPTH) return [];
      const isFolder = type === "directory" || (await folder.files.stat(at(name).path))?.type === "directory";
      return isFolder ? search(at(name), [...trail, name]) : [];
    };
    const found: Document[] = [];
    listed.sort(byName);
    // A few at a time: a remote workspace gains from overlap, and open files are limited.
    while (listed.length) {
      const batch = listed.splice(0, 16).map((entry) => visit(entry).catch(skip(at(entry.name).path)));
      found.push(...(await Promise.all(batch)).flat());
    }
    return found;
  }

  const nearest = new Map<string, Document>();
  for (const folder of await documentFolders(host, kind)) {
    for (const found of await search(folder, []).catch(skip(folder.path))) {
      if (!nearest.has(found.name)) nearest.set(found.name, found);
    }
  }
  return [...nearest.values()].sort(byName);
}

// Not by locale: the order is part of the prompt, and must be the same everywhere.
const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);
