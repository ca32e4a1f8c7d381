import type { Command } from "commander";
import { messageOf, SwornError } from "../../../core/errors.ts";
import { counted } from "../../../core/text.ts";
import { witnessUrls } from "../../../plugin/heads.ts";
import type { Plugin } from "../../../plugin/index.ts";
import { type AgentFlags, agentFrom, withFolderFlag } from "../flags.ts";
import { print, warn } from "../output.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("have witnesses cosign this machine's heads log now")
    .argument("[url...]", "the witnesses; those in the settings by default")
    .option("--notary <url>", "ask this notary's witness too")
    .option("--key", "only print the log's key, whose name is its origin, for a witness's operator")
    .action(witness);
}

async function witness(given: string[], flags: AgentFlags & { key?: boolean }): Promise<void> {
  let urls: string[] = [];
  const reader: Plugin = {
    name: "witness",
    setup({ settings }) {
      urls = witnessUrls(given.length ? { witnesses: given, notary: flags.notary } : settings);
      return {};
    },
  };
  const agent = await agentFrom(flags, { plugins: [reader] });
  await agent.withSeams(async (seams) => {
    const signer = seams.use("signer");
    if (flags.key) return print(signer.key);
    if (!urls.length) throw new SwornError("usage", 'There is no witness to ask. Give its URL, or set "witnesses".');
    const { askWitness } = await import("../../../plugin/witnesses.ts");
    const ask = async (url: string) => {
      try {
        print(`${url} has cosigned ${counted(await askWitness(agent.paths, signer, url), "head")}.`);
      } catch (error) {
        warn(`${url} did not cosign. ${messageOf(error)}`);
        process.exitCode = 1;
      }
    };
    await Promise.all(urls.map(ask));
  });
}
