// Verifying on a machine that has Sworn's own store and key.
import { statSync } from "node:fs";
import type { Host } from "../../plugin/parts.ts";
import { primitives } from "../../plugin/primitives.ts";
import { fileBlobs } from "../../plugins/store/blobs.ts";
import type { Agent } from "../../sdk/agent.ts";
import { verifyFile } from "../../verify/file.ts";
import type { Repository } from "../../verify/repository.ts";
import type { Trust } from "../../verify/trust.ts";
import { verify } from "../../verify/verify.ts";
import { present, readInput, readTrust, requiredClaims } from "./check.ts";
import { openRepository } from "./repository.ts";
import { type Machine, storedEvidence } from "./stored.ts";

export function ownTrust(seams: Pick<Host, "use">): Trust {
  const { key, trusted = [] } = seams.use("signer");
  return { keys: [key, ...trusted] };
}

export const verifyStored = async (machine: Machine, id: string, trust: Trust, repository?: Repository) =>
  verify({ ...(await storedEvidence(machine, id)), repository }, trust, primitives);

export interface VerifyOptions {
  trust?: string;
  require?: string[];
  commit?: string;
  json?: boolean;
}

/** What `sworn verify` prints for a session or a file, and its exit status. */
export async function verifyTarget(agent: Agent, target: string | undefined, options: VerifyOptions) {
  const { trust: trustFile, json } = options;
  const required = requiredClaims(options.require);
  const trust =
    trustFile === undefined ? await agent.withSeams(async (seams) => ownTrust(seams)) : readTrust(trustFile);
  const repository = await openRepository(agent.cwd, options.commit);
  const report =
    target !== undefined && namesFile(target)
      ? await verifyPath(target, trust, repository)
      : await agent.withSeams(async (seams) => {
          const machine = { store: seams.use("store"), paths: agent.paths };
          return verifyStored(machine, (await agent.read(target)).id, trust, repository);
        });
  return present(report, { required, trustFile, json });
}

/** An id has no dot or slash, so a mistyped path is reported as a missing file. */
const namesFile = (target: string): boolean =>
  /[^\w-]/.test(target) || statSync(target, { throwIfNoEntry: false })?.isFile() === true;

/** A record's blobs are looked for where the store keeps them: in the folder of the same name. */
const verifyPath = (path: string, trust: Trust, repository: Repository) =>
  verifyFile(readInput(path), trust, primitives, { repository, blobs: fileBlobs(path.replace(/\.jsonl$/, "")) });
