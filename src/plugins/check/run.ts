import { goalOf } from "../../plugin/changes.ts";
import { type End, type Exit, type Lane, type Session, SwornError } from "../../plugin/index.ts";

const ROUNDS = 3;
const TIMEOUT_SECONDS = 1800;

export async function setGoal(command: string, session: Session): Promise<void> {
  // An empty command exits with 0, so an unset shell variable would pass for a check.
  if (!command.trim()) throw new SwornError("usage", 'The check is empty. Give a command, such as "npm test".');
  if ((await session.mask(command)) !== command) {
    throw new SwornError(
      "usage",
      "The check holds a secret, which the record would keep. Have it read one from a file.",
    );
  }
  if (command !== goalOf(session.state)) session.main.append({ kind: "check.goal", body: { command } });
}

export async function goalCommand(args: string, session: Session): Promise<string> {
  if (args === "off") session.main.append({ kind: "check.goal", body: {} });
  else if (args) await setGoal(args, session);
  const command = goalOf(session.state);
  return command ? `A turn is done only when this passes: ${command}` : "There is no goal. Set one with /goal COMMAND.";
}

/** Nothing if it passes. Otherwise the failure for the model, or the end of the turn. */
export async function runCheck(command: string, lane: Lane): Promise<{ feedback: string } | End | undefined> {
  const { checkRounds = ROUNDS, checkTimeout = TIMEOUT_SECONDS } = lane.session.settings;
  const turn = lane.state.turn?.seq as number;
  const last = lane.state.latest["check.result"]?.body;
  const round = last?.turn === turn ? last.round + Number(!last.passed) : 0;

  const { call, status, text, details } = await lane.call("bash", { command, timeout: checkTimeout });
  if (lane.signal.aborted) return undefined;
  // A command that outlasts its timeout may be left running as a job, which is no failure of the tool and no pass.
  const { ended } = (details ?? {}) as { ended?: Exit["ended"] | "background" };
  const passed = status === "ok" && ended !== "background";
  lane.append({ kind: "check.result", body: { turn, round, command, call, passed } });
  if (passed) return undefined;
  if (status === "denied" || !ended) return { reason: "check_failed", message: `The check could not run. ${text}` };
  if (round < checkRounds) {
    const advice = "Fix the cause, and do not weaken the check or its tests.";
    return {
      feedback: `The check failed: ${command}\n${advice} This is round ${round + 1} of ${checkRounds}.\n\n${text}`,
    };
  }
  return {
    reason: "check_failed",
    message: `The check did not pass: ${command}\n${text.split("\n").slice(-20).join("\n")}`,
  };
}
