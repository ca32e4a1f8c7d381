import { SwornError } from "../../plugin/index.ts";
import type { Children } from "./children.ts";

const USAGE = "Use /agents, /agents send NAME TEXT, /agents wait NAME, /agents cancel NAME or /agents types.";

export async function command(args: string, children: Children): Promise<string> {
  const [, action, name, text] = /^(\S*)\s*(\S*)\s*(.*)$/s.exec(args) ?? [];
  if (!action || action === "list") return children.list();
  if (action === "types") {
    const lines = (await children.types()).map((type) => `${type.name}: ${type.description}`);
    return lines.join("\n") || "There are no named agents. Add one as .sworn/agents/NAME.md.";
  }
  if (!["send", "wait", "cancel"].includes(action) || (action === "send" && !text))
    throw new SwornError("usage", USAGE);
  const child = children.get(name);
  const { session } = child.lane;
  if (action === "cancel") {
    if (!child.owes) return `${child.name} had already stopped.`;
    await child.cancel("The user cancelled it.");
    return `${child.name} is cancelled.`;
  }
  if (action === "send") {
    if (child.start.outside)
      throw new SwornError("usage", `${child.name} is an outside agent. Ask the model to pass it on.`);
    const safe = await session.mask(text as string);
    if (!child.owes) child.assign("user", true);
    child.say(safe);
  }
  const report = child.report();
  // A headless run ends with its command.
  return action === "send" && session.interactive ? `${child.name} has your message.` : (await report).text;
}
