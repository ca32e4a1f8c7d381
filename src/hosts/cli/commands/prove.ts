import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { primitives, SwornError } from "../../../plugin/index.ts";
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
    .action(
      async (
        wanted: string,
        event: string,
        flags: { cd?: string; out?: string; body: boolean; keepSecrets?: boolean },
      ) => {
        if (!/^\d+$/.test(event)) throw new SwornError("usage", `"${event}" is not an event's number. See sworn show.`);
        const { readSound } = await import("../../audit/stored.ts");
        const { unexportable } = await import("../../audit/labels.ts");
        const { labelled } = await import("../../audit/choose.ts");
        const { proveEvent } = await import("../../../verify/event-proof.ts");
        const { holdsSecret } = await import("../../../plugin/secrets.ts");
        const agent = await agentFrom({ cd: flags.cd });
        const { id } = await agent.read(wanted);
        const proof = await agent.withSeams(async (seams) => {
          const session = await readSound(seams.use("store"), id);
          const shown = flags.body && !flags.keepSecrets && session.events[Number(event)]?.body;
          if (await holdsSecret(shown, seams.find("credentials")?.secrets())) {
            throw new SwornError("denied", `Event ${event} holds a secret. Pass --no-body, or --keep-secrets.`);
          }
          const barred = flags.body ? await unexportable(session, seams.find("flows"), session) : [];
          const label = barred.find((held) => labelled(session.events, [held]).includes(Number(event)));
          if (label) {
            const cause = `Event ${event} is labelled ${label}, which may not be exported.`;
            throw new SwornError("denied", `${cause} Pass --no-body, or have an approver run sworn release.`);
          }
          return proveEvent(primitives, session, Number(event), flags.body);
        });
        if (flags.out) writeFileSync(flags.out, proof);
        else print(proof.trimEnd());
      },
    );
}
