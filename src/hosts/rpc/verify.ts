import type { Agent } from "../../sdk/agent.ts";
import { present, readTrust, requiredClaims } from "../audit/check.ts";
import { namesFile, ownTrust, verifyPath, verifyStored } from "../audit/local.ts";
import { openRepository } from "../audit/repository.ts";

/** What `sworn verify --json` prints. */
export async function verifyTarget(agent: Agent, params: { target?: string; trust?: string; require?: string[] }) {
  const { target, trust: trustFile } = params;
  const required = requiredClaims(params.require);
  const repository = await openRepository(agent.cwd, undefined);
  const report = await agent.withSeams(async (seams) => {
    const trust = trustFile === undefined ? ownTrust(seams) : readTrust(trustFile);
    if (target !== undefined && namesFile(target)) return verifyPath(target, trust, repository);
    const machine = { store: seams.use("store"), paths: agent.paths, env: process.env };
    return verifyStored(machine, (await agent.read(target)).id, trust, repository);
  });
  return JSON.parse(present(report, { required, trustFile, json: true }).text);
}
