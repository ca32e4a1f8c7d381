import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { SwornError } from "../../../core/errors.ts";
import type { ProveOptions } from "../../audit/prove.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("prove that one event is in a session, and show nothing of the rest")
    .argument("<session>", "named in full or by its start")
    .argument("<event>", "its number, as in sworn show")
    .option("-o, --out <file>", "a .tlog-proof file, in place of standard output")
    .option("--no-body", "prove only its kind, time, labels and commitment")
    .option("--keep-secrets", "include a body that holds a secret")
    .action(async (wanted: string, event: string, flags: ProveOptions & { cd?: string; out?: string }) => {
      if (!/^\d+$/.test(event)) throw new SwornError("usage", `"${event}" is not an event's number. See sworn show.`);
      const { prove } = await import("../../audit/prove.ts");
      const agent = await agentFrom({ cd: flags.cd });
      const { id } = await agent.read(wanted);
      const proof = await agent.withSeams((seams) => prove(seams, id, Number(event), flags));
      if (flags.out) writeFileSync(flags.out, proof);
      else print(proof.trimEnd());
    });
}
