// The commands of every screen. What is not here is a plugin's, and what is no plugin's is an error.
import { counted } from "../../core/text.ts";
import { MAIN, oneLine, type Session, SwornError, textOf } from "../../plugin/index.ts";
import { formatAge } from "../view/format.ts";
import { taskOf } from "../view/lanes.ts";
import type { CommandInfo, Outcome } from "../view/live.ts";
import type { LocalLive } from "./local.ts";

interface HostCommand extends CommandInfo {
  /** Undefined leaves the line to a plugin's command of the same name. */
  run(args: string, live: LocalLive): Outcome | undefined | Promise<Outcome | undefined>;
}

const SESSIONS_LISTED = 100;

const said = (text: string | undefined): Outcome => (text ? { type: "text", text } : { type: "done" });

const COMMANDS: HostCommand[] = [
  {
    name: "help",
    description: "List the commands and keys",
    run: (_, { session }) => ({ type: "help", commands: commandsOf(session) }),
  },
  { name: "new", aliases: ["clear"], description: "Start a new session", run: () => ({ type: "session" }) },
  {
    name: "resume",
    aliases: ["sessions"],
    usage: "[id]",
    description: "Go on with another session",
    async run(id, { agent, session }) {
      if (id) return { type: "session", id: id === session.id ? id : (await agent.read(id)).id };
      const { listSessions } = await import("../../sdk/sessions.ts");
      const choices = (await listSessions(agent, { limit: SESSIONS_LISTED })).map((entry) => ({
        label: oneLine(entry.title) || entry.id,
        detail: `${formatAge(Date.now() - entry.modified)} · ${counted(entry.turns, "turn")} · ${entry.id.slice(0, 8)}`,
        line: `/resume ${entry.id}`,
        current: entry.id === session.id,
      }));
      const title =
        choices.length < SESSIONS_LISTED ? "Sessions" : "The newest sessions. For older ones: sworn sessions --search";
      return choices.length ? { type: "pick", title, choices } : said("This folder has no sessions yet.");
    },
  },
  {
    name: "fork",
    description: "Go on in a copy of this session",
    async run(_, { agent, session }) {
      if (!session.head) return said("There is nothing to fork yet.");
      await session.commit();
      const fork = await (await import("../../sdk/fork.ts")).forkSession(agent, session.id);
      await fork.close();
      return { type: "session", id: fork.id };
    },
  },
  {
    name: "model",
    usage: "[provider/id]",
    description: "Choose the model",
    async run(args, live) {
      const { keepModel, pickModel } = await import("./models.ts");
      if (!args) return pickModel(live.session);
      return live.options.keepsModel ? keepModel(args, live) : undefined;
    },
  },
  {
    name: "effort",
    usage: "[level]",
    description: "Choose the reasoning effort",
    run: async (args, { session }) => (args ? undefined : (await import("./models.ts")).pickEffort(session)),
  },
  {
    name: "tree",
    usage: "[words]",
    description: "Go back in the history, or to another branch",
    run: async (args, { session }) => (await import("./history.ts")).tree(args, session),
  },
  {
    name: "continue",
    description: "Finish a turn that stopped early",
    async run(_, live) {
      const { turn, inbox, ended } = live.session.main.state;
      if (live.session.main.busy) return said("The turn is running.");
      if (!turn && !inbox.length && (ended?.reason ?? "done") === "done") return said("There is nothing to finish.");
      await live.begin("request", () => live.session.resume());
      return { type: "done" };
    },
  },
  {
    name: "lanes",
    description: "Watch, message or cancel a subagent",
    run(lane, { session: { state } }) {
      if (state.lanes.has(lane)) return { type: "watch", lane };
      if (lane) throw new SwornError("usage", `There is no lane ${lane}. Choose one with /lanes.`);
      const choices = [...state.lanes.values()].map(({ name, turn, ended }) => ({
        label: name,
        detail:
          name === MAIN
            ? "the conversation"
            : [turn ? "working" : ended?.reason, taskOf(state, name)].filter(Boolean).join(" · "),
        line: `/lanes ${name}`,
      }));
      return choices.length > 1
        ? { type: "pick", title: "Lanes", choices }
        : said("No subagent has run in this session.");
    },
  },
  { name: "login", description: "Add a provider's key, or a server", run: () => ({ type: "setup" }) },
  {
    name: "copy",
    description: "Copy the last reply",
    run(_, { session }) {
      const reply = session.main.state.context.findLast((item) => item.type === "reply" && textOf(item.parts));
      return reply?.type === "reply" ? { type: "copy", text: textOf(reply.parts) } : said("There is no reply to copy.");
    },
  },
  {
    name: "reload",
    description: "Load settings and plugins again",
    async run(_, { session }) {
      await session.reload();
      return said("Reloaded.");
    },
  },
  { name: "quit", aliases: ["exit"], description: "Leave", run: () => ({ type: "quit" }) },
];

const namesOf = ({ name, aliases = [] }: CommandInfo) => [name, ...aliases];

export function commandsOf(session: Session): CommandInfo[] {
  // Of two with one name, the later is the one that runs. The screens' own are listed first.
  const byName = new Map([...COMMANDS, ...session.commands, ...COMMANDS].map((command) => [command.name, command]));
  return [...byName.values()].map(({ name, aliases, usage, description }) => ({ name, aliases, usage, description }));
}

export async function runCommand(line: string, live: LocalLive): Promise<Outcome> {
  const [, name = "", args = ""] = /^\/(\S*)\s*(.*)$/s.exec(line) ?? [];
  const own = COMMANDS.find((command) => namesOf(command).includes(name));
  return (await own?.run(args, live)) ?? said(await live.session.command(line));
}
