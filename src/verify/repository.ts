/** The auditor's own copy of the repository, read only. */
export interface Repository {
  /** The full id of the commit to check, if the auditor named one. */
  commit?: string;
  /** A file's bytes at a commit, or undefined if it has no such file. Throws `not_found` for an unknown commit. */
  read(commit: string, path: string): Promise<Uint8Array | undefined>;
  /** The paths that differ between two commits. */
  changed(from: string, to: string): Promise<string[]>;
}
