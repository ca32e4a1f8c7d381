import type { Command } from "commander";
import { git } from "../../../plugin/git.ts";
import { messageOf } from "../../../plugin/index.ts";
import { type AgentFlags, agentFrom, withAgentFlags } from "../flags.ts";
import { printJson, printTable } from "../output.ts";

interface Finding {
  status: "ok" | "warning" | "failed";
  subject: string;
  text: string;
}

async function examine(flags: AgentFlags & { accept?: boolean }): Promise<Finding[]> {
  const findings: Finding[] = [];
  const note = (status: Finding["status"], subject: string, text: string) =>
    void findings.push({ status, subject, text });
  const check = (subject: string, otherwise: Finding["status"], look: () => Promise<string | undefined>) =>
    look().then(
      (text) => text && note("ok", subject, text),
      (error) => note(otherwise, subject, messageOf(error)),
    );
  const agent = await agentFrom(flags);
  note("ok", "node", process.version);
  await check("git", "warning", () => git(["version"], { cwd: agent.cwd }));
  await check("settings", "failed", () =>
    agent.withSeams(async (seams) => {
      await check("model", "warning", async () => {
        const { provider, model } = await seams.use("model").route(undefined, undefined);
        return `${provider}/${model} (not called)`;
      });
      if (seams.find("workspace")?.traits?.commands === "unwalled")
        note(
          "warning",
          "workspace",
          "Commands run on another machine, with no sandbox. The walls below are not theirs.",
        );
      return `from ${agent.paths.config}; sessions go to ${agent.paths.data}`;
    }),
  );
  await check("sandbox", "failed", async () => {
    const { acceptLandlockAlone, checkup } = await import("../../../plugins/workspace/checkup.ts");
    const { FIX } = await import("../../../plugins/workspace/launchers/choose.ts");
    if (flags.accept) acceptLandlockAlone(agent.paths);
    const { standing, refusals, trials } = await checkup(agent.paths, process.env.PATH);
    const weak = standing?.by === "landlock";
    note(
      weak ? "warning" : "ok",
      "sandbox",
      weak ? `Landlock alone (${refusals.join("; ")}). ${FIX}` : `${standing?.by}`,
    );
    for (const [claim, holds] of Object.entries(trials))
      note(holds ? "ok" : weak ? "warning" : "failed", "sandbox", holds ? claim : `NOT SO: ${claim}`);
    return undefined;
  });
  return findings;
}

export default function (command: Command): void {
  withAgentFlags(command)
    .description("check this machine's set-up, and try each wall of the sandbox")
    .option("--accept", "where namespaces are blocked, accept Landlock alone on this machine")
    .option("--json", "one finding a line")
    .action(async (flags: AgentFlags & { accept?: boolean; json?: boolean }) => {
      const findings = await examine(flags);
      if (flags.json) findings.forEach(printJson);
      else printTable(findings.map(({ status, subject, text }) => [status, subject, text]));
      if (findings.some(({ status }) => status === "failed")) process.exitCode = 1;
    });
}
