// Where labels come from and where they may go. The runtime asks before a flow, and the verifier asks after it.
import picomatch from "picomatch";
import type { Mounted } from "../core/events.ts";
import { joinLabels } from "../core/labels.ts";
import type { Route } from "../core/route.ts";
import { type Primitives, toHex } from "../proof/primitives.ts";
import { fitsPattern } from "./wildcard.ts";

type Table = Record<string, string[]>;

export interface LabelPolicy {
  paths?: Table;
  tools?: Table;
  servers?: Table;
  /** The labels that each sink may receive. */
  sinks?: Table;
  /** The keys that may sign a release. */
  approvers?: string[];
}

/** An approver's word that, in one session, labels may go to a sink, or that written files no longer hold them. */
export interface Release {
  session: string;
  labels: string[];
  sink?: string;
  files?: string[];
  reason: string;
  time: number;
}

/** One entry of `paths`, tied to a folder. */
export interface Place {
  /** As the policy has it, in its plain form. */
  pattern: string;
  labels: string[];
  /** An absolute path, and the glob under it if there is one. */
  base: string;
  glob: string;
}

const labelsIn = (table: Table = {}, fits: (key: string) => boolean) =>
  Object.entries(table).flatMap(([key, labels]) => (fits(key) ? labels : []));

/** Those of the labels that the policy mentions. Any other blocks nothing. */
export function governed(policy: LabelPolicy, labels: readonly string[]): string[] {
  if (!labels.length) return [];
  const known = [policy.paths, policy.tools, policy.servers, policy.sinks].flatMap((table) =>
    labelsIn(table, () => true),
  );
  return labels.filter((label) => known.includes(label));
}

/** Those of the labels that may not go to the sink. A kind alone, such as `network`, stands for all of that kind. */
export function barred(policy: LabelPolicy, labels: readonly string[], sink: string, releases: Release[] = []) {
  const covers = (pattern: string) => fitsPattern(pattern, sink) || pattern === sink.split(":", 1)[0];
  const held = governed(policy, labels);
  if (!held.length) return held;
  const released = releases.flatMap((release) => (release.sink && covers(release.sink) ? release.labels : []));
  const allowed = [...labelsIn(policy.sinks, covers), ...released];
  return held.filter((label) => !allowed.includes(label));
}

/** A model goes by its address, since anyone can give a provider any name. */
export const sinksOfRequest = ({ baseUrl, model }: Route, isSubagent: boolean): string[] => [
  `model:${baseUrl.replace(/\/$/, "")}/${model}`,
  ...(isSubagent ? ["subagent"] : []),
];

export const networkSink = (target: unknown): string =>
  typeof target === "string" && URL.canParse(target) ? `network:${new URL(target).hostname}` : "network";

/**
 * An MCP server is the tool `mcp__SERVER`, and its own tools are `mcp__SERVER__NAME`. A name that providers would refuse
 * is cut and given a hash there, so the whole one is looked for in the policy and among the session's servers.
 */
export function serverOf(primitives: Primitives, policy: LabelPolicy, tool: string, mounted: Mounted | undefined) {
  const spelt = /^mcp__(.+?)(?:__|$)/.exec(tool)?.[1];
  if (!spelt || !/_[0-9a-f]{6}$/.test(spelt)) return spelt;
  const running = (mounted?.policy as { mcp?: { servers?: unknown } } | null | undefined)?.mcp?.servers;
  const inSinks = Object.keys(policy.sinks ?? {}).flatMap((sink) => serverIn(sink) ?? []);
  const names = [...Object.keys(policy.servers ?? {}), ...inSinks, ...[running ?? []].flat().map(String)];
  const cut = (name: string) =>
    name
      .replace(/[^A-Za-z\d-]+/g, "_")
      .slice(0, 17)
      .replace(/_$/, "");
  return names.find((name) => spelt === `${cut(name)}_${toHex(primitives.sha256(name).subarray(0, 3))}`) ?? spelt;
}

export const serverIn = (sink = ""): string | undefined => /^mcp:(.+)/.exec(sink)?.[1];

export const labelsOfServer = (policy: LabelPolicy, server: string | undefined): string[] =>
  labelsIn(policy.servers, (pattern) => server !== undefined && fitsPattern(pattern, server));

export const labelsOfTool = (policy: LabelPolicy, tool: string, server: string | undefined): string[] => [
  ...labelsIn(policy.tools, (pattern) => fitsPattern(pattern, tool)),
  ...labelsOfServer(policy, server),
];

/** The absolute path by its spelling alone, with no link followed. */
export function spelled(root: string, path: string): string {
  const names: string[] = [];
  for (const name of (path.startsWith("/") ? path : `${root}/${path}`).split("/")) {
    if (name === "..") names.pop();
    else if (name && name !== ".") names.push(name);
  }
  return `/${names.join("/")}`;
}

/** A path covers all that is under it. A glob with no slash matches at any depth, as in .gitignore. */
export function placesOf(policy: LabelPolicy, root: string): Place[] {
  return Object.entries(policy.paths ?? {}).map(([written, labels]) => {
    const plain = written.replace(/^(\.\/)+/, "").replace(/(?<=.)(\/\*\*(\/\*)?|\/\*)?\/?$/, "");
    const pattern = !written.includes("/") && /[*?[{]/.test(plain) ? `**/${plain}` : plain;
    const at = pattern.search(/[^/]*[*?[{]/);
    const [base, glob] = at < 0 ? [pattern, ""] : [pattern.slice(0, at), pattern.slice(at)];
    return { pattern, labels, base: spelled(root, base), glob };
  });
}

/** Some file systems take these for the same name. */
export const foldedName = (path: string): string => path.normalize("NFC").toLowerCase();

const matchers = new Map<string, (path: string) => boolean>();

export function isAt({ base, glob }: Place, path: string): boolean {
  const [folder, name] = [foldedName(base).replace(/\/?$/, "/"), `${foldedName(path)}/`];
  if (!name.startsWith(folder)) return false;
  if (!glob) return true;
  if (name.length > 4096 || name.split("/").some((part) => part.length > 255)) return false; // no file has such a path
  const matches = matchers.get(glob) ?? picomatch([glob, `${glob}/**`].map(foldedName), { dot: true, windows: false });
  matchers.set(glob, matches);
  return matches(name.slice(folder.length, -1));
}

export const labelsOfPath = (places: readonly Place[], path: string): string[] =>
  joinLabels(
    [],
    places.flatMap((place) => (isAt(place, path) ? place.labels : [])),
  );
