import type { Command } from "commander";
import { SwornError } from "../../../plugin/index.ts";
import { type AgentFlags, agentFrom, settingsFrom, withAgentFlags } from "../flags.ts";
import { print } from "../output.ts";
import { isResuming, type SessionFlags, sessionFrom, withSessionFlags } from "../session-flags.ts";
import { onInterrupt } from "../signals.ts";

type Flags = AgentFlags & SessionFlags & { resume?: boolean };

export default function (command: Command): void {
  withAgentFlags(withSessionFlags(command))
    .description("work in the terminal; the same as no command")
    .argument("[prompt...]", "a first message")
    .option("-r, --resume", "choose a session to go on with")
    .action(chat);
}

async function chat(words: string[], flags: Flags): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new SwornError("usage", 'This is not a terminal. For a script or a pipe, use: sworn run "the task"');
  }
  if (flags.resume && (words.length || isResuming(flags))) {
    throw new SwornError("usage", "-r opens a list, so it takes no prompt or session. Use --session ID for those.");
  }
  const agent = await agentFrom(flags, { interactive: true });
  const [{ App }, { sourceOf }] = await Promise.all([import("../../tui/app.ts"), import("../../tui/attached.ts")]);
  const mayJoin = !Object.keys(await settingsFrom(flags)).length && flags.from === undefined && !flags.name;
  const source = await sourceOf(agent, sessionFrom(agent, flags), flags.session, mayJoin);
  const app = new App(agent, source, mayJoin);
  onInterrupt(() => {
    process.exitCode = 130;
    app.quit();
  });
  const last = await app.run(flags.resume ? "/resume" : words.join(" ").trim());
  const folder = flags.cd ? ` -C '${agent.cwd.replaceAll("'", `'\\''`)}'` : "";
  if (last.saved) print(`\nTo go on: sworn${folder} --session ${last.source.id}`);
}
