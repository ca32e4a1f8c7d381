import type { Command } from "commander";
import { type Session, SwornError, type TurnResult, VERSION } from "../../../plugin/index.ts";
import { type AgentFlags, agentFrom, withAgentFlags } from "../flags.ts";
import { print, printJson, warn } from "../output.ts";
import { describeSession, showProgress } from "../progress.ts";
import { isResuming, type SessionFlags, sessionFrom, withSessionFlags } from "../session-flags.ts";
import { onInterrupt } from "../signals.ts";
import { pipedText } from "../stdin.ts";

type Flags = AgentFlags & SessionFlags & { json?: boolean };

export default function (command: Command): void {
  withAgentFlags(withSessionFlags(command))
    .description("do a task headless: the answer on stdout, progress on stderr")
    .argument("[prompt...]", "the task; piped input is added to it")
    .option("-p, --print", "the same as run")
    .option("--json", "print events, one a line, then a summary")
    .action(run);
}

async function run(words: string[], flags: Flags): Promise<void> {
  const prompt = [words.join(" "), await pipedText()].filter((text) => text.trim()).join("\n\n");
  if (!prompt && !isResuming(flags))
    throw new SwornError("usage", 'There is no task. Try: sworn run "fix the failing test"');
  const session = await sessionFrom(await agentFrom(flags), flags);
  let result: TurnResult | undefined;
  try {
    session.watch(
      flags.json
        ? (update) =>
            update.type === "event" ? printJson(update.event) : update.type === "notice" && warn(update.text)
        : showProgress(),
    );
    onInterrupt(() => session.close().catch(() => {})); // the close below reports a failure
    result = await (prompt ? submit(session, prompt, words.join(" ")) : session.resume());
    // An earlier turn's success says nothing about this run's check.
    if (!result && session.settings.check)
      result = await session.send("Stop if the task is done. The check then runs.", { from: "check" });
  } finally {
    await session.close();
  }
  report(session, result ?? session.main.state.ended ?? { reason: "done", text: "" }, flags);
}

/** Commands and `@file` count only in what was typed, since piped text may come from anyone. */
async function submit(session: Session, prompt: string, typed: string): Promise<TurnResult> {
  const piped = prompt.slice(typed.length);
  if (/^\/[\w:-]+(\s|$)/.test(typed)) {
    const before = session.main.state.ended;
    const text = await session.command(prompt);
    const { ended } = session.main.state;
    return ended && ended !== before && text === undefined ? ended : { reason: "done", text: text ?? "" };
  }
  if (!typed.includes("@")) return session.send(prompt);
  const { expandMentions } = await import("../../../plugin/mentions.ts");
  const { text, ...attached } = await expandMentions(typed, session.main);
  return session.send(text + piped, attached);
}

function report(session: Session, result: TurnResult, { json }: Flags): void {
  const { id, head, state, main, settings } = session;
  const { reason, message, text } = result;
  process.exitCode = reason === "done" ? 0 : reason === "cancelled" ? 130 : 1;
  if (json) {
    const { route } = main.state;
    const harness = {
      harness: VERSION,
      profile: settings.profile ?? "default",
      model: route && `${route.provider}/${route.model}`,
    };
    printJson({
      kind: "summary",
      session: id,
      ...result,
      ...harness,
      size: head?.size,
      root: head?.root,
      cost: state.ledger,
    });
    return;
  }
  if (text && (reason === "done" || main.state.context.at(-1)?.type === "reply")) print(text.replace(/\n$/, ""));
  if (reason !== "done") warn(`Stopped: ${message ?? reason}\nTo go on: sworn run --session ${id}`);
  warn(describeSession(session));
}
