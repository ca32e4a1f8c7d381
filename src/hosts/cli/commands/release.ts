import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import type {} from "../../../plugin/flows.ts";
import { SwornError, signingKey } from "../../../plugin/index.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

interface Flags {
  cd?: string;
  label?: string[];
  to?: string;
  file?: string[];
  reason?: string;
  key?: string;
  out?: string;
  note?: string;
  printKey?: boolean;
}

const gather = (value: string, all: string[] = []) => [...all, value];

export default function (command: Command): void {
  withFolderFlag(command)
    .description("as an approver, let labelled data go where the policy does not")
    .argument("[session]", "this folder's latest by default; with --out, its whole id")
    .option("--label <label>", "what is released", gather)
    .option("--to <sink>", "where it may go for the rest of that session, such as export")
    .option("--file <path>", "a file that took the label by being written, and loses it", gather)
    .option("--reason <text>", "kept in the record")
    .option("--key <file>", "the approver's key, made on first use; in Sworn's data by default")
    .option("-o, --out <file>", "only sign, for a session on another machine")
    .option("--note <file>", "record what an approver signed with --out")
    .option("--print-key", "print the approver's public key, for labels.approvers")
    .action(run);
}

async function run(wanted: string | undefined, flags: Flags): Promise<void> {
  const agent = await agentFrom({ cd: flags.cd });
  const approver = () => signingKey(flags.key ?? join(agent.paths.data, "approver.jwk"), "approver");
  if (flags.printKey) return print((await approver()).key);

  async function sign(session: string): Promise<string> {
    const { label: labels, to: sink, reason } = flags;
    const files = flags.file?.map((file) => resolve(agent.cwd, file));
    if (!labels || !reason || !(sink || files))
      throw new SwornError("usage", "A release needs --label, --reason, and --to or --file.");
    const { labelPolicy } = await import("../../../rules/provenance-schema.ts");
    const [issue] = labelPolicy.safeParse({ sinks: { [sink ?? "*"]: labels } }).error?.issues ?? [];
    if (issue) throw new SwornError("usage", `${issue.path.length > 2 ? "--label" : "--to"} ${issue.message}.`);
    const { releaseText } = await import("../../../rules/release.ts");
    return (await approver()).note(releaseText({ session, labels, sink, files, reason, time: Date.now() }));
  }

  if (flags.out) {
    if (!wanted) throw new SwornError("usage", "Give the whole id of the session that the release is for.");
    writeFileSync(flags.out, await sign(wanted));
    return print(`Wrote ${flags.out}. Record it with sworn release ${wanted} --note FILE, or /release FILE.`);
  }
  const session = await agent.open((await agent.read(wanted)).id);
  try {
    const flows = session.find("flows");
    if (!flows) throw new SwornError("settings", 'There is no setting "labels", so there is nothing to release.');
    if (flags.note) print((await session.command(`/release ${resolve(flags.note)}`)) ?? "");
    else print(await flows.release(await sign(session.id)));
  } finally {
    await session.close();
  }
}
