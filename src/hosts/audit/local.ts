// Verifying on a machine that has Sworn's own store and key.
import { statSync } from "node:fs";
import type { Host } from "../../plugin/parts.ts";
import { primitives } from "../../plugin/primitives.ts";
import { fileBlobs } from "../../plugins/store/blobs.ts";
import { verifyFile } from "../../verify/file.ts";
import type { Repository } from "../../verify/repository.ts";
import type { Trust } from "../../verify/trust.ts";
import { verify } from "../../verify/verify.ts";
import { readInput } from "./check.ts";
import { type Machine, storedEvidence } from "./stored.ts";

export function ownTrust(seams: Pick<Host, "use">): Trust {
  const { key, trusted = [] } = seams.use("signer");
  return { keys: [key, ...trusted] };
}

/** An id has no dot or slash, so a mistyped path is reported as a missing file. */
export const namesFile = (target: string): boolean =>
  /[^\w-]/.test(target) || statSync(target, { throwIfNoEntry: false })?.isFile() === true;

/** A record's blobs are looked for where the store keeps them: in the folder of the same name. */
export const verifyPath = (path: string, trust: Trust, repository?: Repository) =>
  verifyFile(readInput(path), trust, primitives, { repository, blobs: fileBlobs(path.replace(/\.jsonl$/, "")) });

export const verifyStored = async (machine: Machine, id: string, trust: Trust, repository?: Repository) =>
  verify({ ...(await storedEvidence(machine, id)), repository }, trust, primitives);
