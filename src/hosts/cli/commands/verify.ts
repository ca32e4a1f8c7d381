import type { Command } from "commander";
import type { VerifyOptions } from "../../audit/local.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

type Flags = VerifyOptions & { cd?: string; printTrust?: boolean };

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
  const { ownTrust, verifyTarget } = await import("../../audit/local.ts");
  const agent = await agentFrom({ cd: flags.cd });
  if (flags.printTrust) return print(JSON.stringify(await agent.withSeams(async (seams) => ownTrust(seams)), null, 2));
  const { text, status } = await verifyTarget(agent, target, flags);
  print(text);
  process.exitCode = status;
}
