import { type Document, findDocuments } from "../../plugin/documents.ts";
import type { Command, Lane, Plugin, ToolEntry } from "../../plugin/index.ts";
import { documentCommands } from "../../plugin/templates.ts";

const MAX_LIST = 32 * 1024;

const flagged = (skill: Document, field: string, value: boolean) =>
  String(skill.fields[field]).toLowerCase() === String(value);

const shortened = (text: string, most: number) =>
  text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;

export const skills = (): Plugin => ({
  name: "skills",
  needs: ["workspace"],
  setup(host) {
    const tools: ToolEntry[] = [];
    const commands: Command[] = [];
    const loading = () => import("./load.ts");
    let all: Document[] = [];
    let listed: Document[] = [];

    async function text(lane: Lane): Promise<string | undefined> {
      if (!listed.length) return;
      // At most an eighth of the window. Every name stays, and the descriptions share what is left.
      const room = Math.min(MAX_LIST, (lane.state.route?.contextWindow ?? Infinity) / 2);
      const safe = await Promise.all(listed.map(({ description }) => lane.session.mask(description)));
      const list = (most: number) =>
        listed
          .map(({ name }, at) => (most ? `- ${name}: ${shortened(safe[at] as string, most)}` : `- ${name}`))
          .join("\n");
      const most = [1024, 400, 200, 120, 80, 40].find((length) => Buffer.byteLength(list(length)) <= room) ?? 0;
      return `Skills. When one fits the task, load it first with the tool skill {name}.\n${list(most)}`;
    }

    return {
      tools,
      commands,
      prompt: [{ name: "skills", text }],
      events: { "skills.active": { skippable: true } },
      hooks: {
        async open(session) {
          all = await findDocuments(host, "skills");
          listed = all.filter((skill) => !flagged(skill, "disable-model-invocation", true));
          const load = async () => (await loading()).skillTool(listed, host);
          if (listed.length) tools.push({ name: "skill", summary: "Load a skill by name", load });
          const typed = all.filter((skill) => !flagged(skill, "user-invocable", false));
          commands.push(
            ...documentCommands(typed, session, async (skill, args) =>
              (await loading()).activate(skill, args, session.main, host),
            ),
          );
        },
        async beforeStep(lane) {
          const active = lane.state.latest["skills.active"];
          if (active?.body.names.length && (lane.state.masks.at(-1) ?? -1) > active.seq) {
            await (await loading()).restore(all, active.body.names, lane, host);
          }
        },
      },
    };
  },
});
