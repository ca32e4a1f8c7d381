import type { Command } from "commander";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

interface Flags {
  cd?: string;
  trust?: string;
  require?: string[];
  commit?: string;
  json?: boolean;
  printTrust?: boolean;
}

export default function (command: Command): void {
  withFolderFlag(command)
    .description("check a session, bundle or proof, and give a verdict on each claim")
    .argument("[session-or-file]", "this folder's latest session by default")
    .option("--trust <file>", "the keys and policy to check against; this machine's own key by default")
    .option("--require <claim>", "fail unless this claim is verified", (claim, all: string[] = []) => [...all, claim])
    .option("--commit <rev>", "check that this commit's diff is the recorded changes")
    .option("--json", "the verdicts as JSON")
    .option("--print-trust", "print this machine's key as a trust file, and check nothing")
    .action(run);
}

async function run(target: string | undefined, flags: Flags): Promise<void> {
  const { present, readTrust, requiredClaims } = await import("../../audit/check.ts");
  const { namesFile, ownTrust, verifyPath, verifyStored } = await import("../../audit/local.ts");
  const { openRepository } = await import("../../audit/repository.ts");
  const required = requiredClaims(flags.require);
  const agent = await agentFrom({ cd: flags.cd });
  const own = () => agent.withSeams(async (seams) => ownTrust(seams));
  if (flags.printTrust) return print(JSON.stringify(await own(), null, 2));

  const trust = flags.trust === undefined ? await own() : readTrust(flags.trust);
  const repository = await openRepository(agent.cwd, flags.commit);
  const report =
    target !== undefined && namesFile(target)
      ? await verifyPath(target, trust, repository)
      : await agent.withSeams(async (seams) => {
          const machine = { store: seams.use("store"), paths: agent.paths };
          return verifyStored(machine, (await agent.read(target)).id, trust, repository);
        });
  const { text, status } = present(report, { required, trustFile: flags.trust, json: flags.json });
  print(text);
  process.exitCode = status;
}
