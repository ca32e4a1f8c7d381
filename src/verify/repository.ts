import type { Content } from "../rules/changes.ts";

/** The auditor's own copy of the repository, read only. Paths are from its top, and no commit means no files. */
export interface Repository {
  /** The commit to check, if the auditor named one. */
  commit?: { id: string; message: string };
  has(commit: string): Promise<boolean>;
  descends(commit: string, ancestor: string): Promise<boolean>;
  /** Those of the paths that the commit has. */
  read(commit: string | undefined, paths: readonly string[]): Promise<Map<string, Content>>;
  /** The paths that differ between two commits. */
  changed(from: string | undefined, to: string): Promise<string[]>;
}

/** The checkpoint of a session that a commit says it comes from. */
export interface Trailer {
  session: string;
  size: number;
  root: string;
}

export const formatTrailer = ({ session, size, root }: Trailer): string => `Sworn-Session: ${session} ${size} ${root}`;

/** A line that is not well formed gives a trailer that matches no checkpoint. */
export const trailersIn = (message: string): Trailer[] =>
  Array.from(message.matchAll(/^Sworn-Session:(.*)$/gim), ([, value = ""]) => {
    const [session = "", size, root = ""] = value.trim().split(/\s+/);
    return { session, size: Number(size), root };
  });
