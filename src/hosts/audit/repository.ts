import { SwornError } from "../../core/errors.ts";
import type { Repository } from "../../verify/repository.ts";

/**
 * The auditor's repository around `cwd`, or undefined outside one. `revision` is the value of `--commit`.
 * The single-file verifier carries this too, so it uses only Node and `git`.
 */
export async function openRepository(_cwd: string, revision: string | undefined): Promise<Repository | undefined> {
  if (revision !== undefined) throw new SwornError("usage", "This build cannot check a commit. Leave out --commit.");
  return undefined;
}
