import type { Command } from "commander";
import { pathsFrom } from "../../../plugin/index.ts";
import { list, remove } from "../../../plugins/schedule/actions.ts";
import { exactDollars } from "../../../plugins/schedule/budget.ts";
import { runSchedules } from "../../../plugins/schedule/runner.ts";
import { Schedules } from "../../../plugins/schedule/store.ts";
import { FORMS } from "../../../plugins/schedule/when.ts";
import { Agent } from "../../../sdk/agent.ts";
import { type AgentFlags, agentFrom, withAgentFlags } from "../flags.ts";
import { print, warn } from "../output.ts";
import { onInterrupt } from "../signals.ts";

const store = () => new Schedules(pathsFrom(process.env));

export default function (command: Command): void {
  command.description("run prompts later or by cron");
  command
    .command("list", { isDefault: true })
    .description("list the schedules of every project")
    .action(() => print(list(store()).text));
  withAgentFlags(command.command("add"))
    .description("schedule a prompt, with these flags as its limits")
    .argument("<when>", FORMS)
    .argument("<prompt...>")
    .action(async (when: string, words: string[], flags: AgentFlags) => {
      const session = await (await agentFrom(flags)).start();
      // This session does nothing else, so the schedule gets all of its budget.
      const { ceiling } = session.state.ledger;
      const budget = ceiling === undefined ? "" : ` --budget ${exactDollars(ceiling)}`;
      print(
        (await session.command(`/schedule ${when}${budget} -- ${words.join(" ")}`).finally(() => session.close())) ??
          "",
      );
    });
  command
    .command("remove")
    .description("remove a schedule")
    .argument("<id>")
    .action((id: string) => print(remove(store(), id)));
  command
    .command("run")
    .description("fire schedules as they fall due, until stopped")
    .option("--once", "run what is due now, then exit")
    .action(async ({ once }: { once?: boolean }) => {
      const stop = new AbortController();
      onInterrupt(() => stop.abort());
      const allDone = await runSchedules(store(), {
        agentFor: (settings, cwd) => new Agent(settings, { cwd }),
        log: (line) => warn(`${new Date().toISOString()} ${line}`),
        signal: stop.signal,
        once,
      });
      process.exitCode = stop.signal.aborted ? 130 : allDone ? 0 : 1;
    });
}
