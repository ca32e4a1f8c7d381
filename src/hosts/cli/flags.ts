// The flags of every command that runs an agent. Each but -C is the setting of the same name.
import { resolve } from "node:path";
import { type Command, CommanderError, InvalidArgumentError, Option } from "commander";
import type { Settings } from "../../plugin/index.ts";
import { Agent, type AgentParts } from "../../sdk/agent.ts";
import { audit } from "../audit/commands.ts";

export function count(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

export function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 to 65535.");
}

const list = (text: string) => text.split(",").flatMap((name) => name.trim() || []);

export interface AgentFlags extends Omit<Settings, "outputSchema"> {
  cd?: string;
  addDir?: string[];
  tools?: string[];
  outputSchema?: string;
  dumpConfig?: boolean;
}

/** For commands that only look at a project's sessions. */
export const withFolderFlag = (command: Command): Command => command.option("-C, --cd <dir>", "the project folder");

export const withAgentFlags = (command: Command): Command =>
  withFolderFlag(command)
    .option("-m, --model <provider/id>", "the model, with :effort if you like")
    .option("--base-url <url>", "any compatible server; its key is SWORN_API_KEY")
    .option("--api <protocol>", "that server's protocol: chat, responses, messages or gemini")
    .option("--context-window <tokens>", "for a model that nothing describes", count)
    .option("--effort <level>", "reasoning effort")
    .option("--price <in,out>", "dollars per million tokens, for an unknown model")
    .option("--budget <usd>", "the most that the session may cost")
    .option("--check <command>", "succeed only when this command does")
    .option("--plan", "stay read-only until a plan is approved")
    .option("--max-steps <n>", "the most replies in one turn", count)
    .option("--output-schema <file>", "a JSON Schema that the answer must follow")
    .addOption(
      new Option("--sandbox <mode>", "what commands may touch").choices([
        "read-only",
        "workspace-write",
        "danger-full-access",
      ]),
    )
    .option("--allow-network", "let commands reach the network")
    .option("--add-dir <dir>", "another folder that may be written", (dir, dirs: string[] = []) => [
      ...dirs,
      resolve(dir),
    ])
    .option("--tools <names>", "the only tools, with commas between", list)
    .option("--append-system-prompt <text>", "added to the system prompt")
    .option("--profile <name>", "default, minimal, readonly, ci, or one of your own")
    .option("--notary <url>", "send model calls through a notary; its token is SWORN_NOTARY_TOKEN")
    .option("--dump-config", "show each setting and where it comes from, and stop")
    .hook("preAction", async () => {
      const flags = command.opts<AgentFlags>();
      if (!flags.dumpConfig) return;
      await (await import("./show-settings.ts")).dumpConfig(await settingsFrom(flags), flags);
      throw new CommanderError(0, "sworn.dumpConfig", "Shown."); // as --help stops a command
    });

const SAME_NAME = [
  ...["model", "baseUrl", "api", "contextWindow", "effort", "price", "budget", "check", "plan", "maxSteps"],
  ...["sandbox", "allowNetwork", "appendSystemPrompt", "profile", "notary"],
];

export async function settingsFrom(flags: AgentFlags): Promise<Settings> {
  const outputSchema = flags.outputSchema && (await import("../../plugin/jsonc.ts")).readJsonc(flags.outputSchema);
  const renamed = { addDirs: flags.addDir, onlyTools: flags.tools, outputSchema };
  const given = [...Object.entries(flags).filter(([name]) => SAME_NAME.includes(name)), ...Object.entries(renamed)];
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}

export const agentFrom = async (flags: AgentFlags, parts: AgentParts = {}): Promise<Agent> =>
  new Agent(await settingsFrom(flags), { cwd: flags.cd, ...parts, plugins: [audit(), ...(parts.plugins ?? [])] });
