import type { Command } from "commander";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

interface Flags {
  cd?: string;
  out?: string;
  withhold?: string[];
  keepSecrets?: boolean;
}

export default function (command: Command): void {
  withFolderFlag(command)
    .description("write a session as one file that an auditor can check")
    .argument("[session]", "this folder's latest by default")
    .option("-o, --out <file>", "a bundle, or with .html a page; SESSION.sworn by default")
    .option(
      "--withhold <what>",
      "leave out the bodies of these events: numbers, ranges such as 4-9, or labels",
      (what, all: string[] = []) => [...all, what],
    )
    .option("--keep-secrets", "do not withhold bodies and files that hold a secret")
    .action(async (wanted: string | undefined, flags: Flags) => {
      const { exportTo } = await import("../../audit/export.ts");
      const { splitChoices } = await import("../../audit/choose.ts");
      const agent = await agentFrom({ cd: flags.cd });
      const { id } = await agent.read(wanted);
      await agent.withSeams(async (seams) => {
        const machine = { store: seams.use("store"), paths: agent.paths };
        const secrets = flags.keepSecrets ? undefined : (seams.find("credentials")?.secrets() ?? []);
        const withhold = splitChoices(flags.withhold ?? []);
        print(
          await exportTo(machine, id, {
            cwd: process.cwd(),
            out: flags.out,
            withhold,
            secrets,
            flows: seams.find("flows"),
          }),
        );
      });
    });
}
