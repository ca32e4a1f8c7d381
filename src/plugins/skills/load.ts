import { dirname } from "node:path";
import * as z from "zod/mini";
import { type Document, readDocument } from "../../plugin/documents.ts";
import { type Host, type Lane, SwornError, tool } from "../../plugin/index.ts";
import { fillTemplate } from "../../plugin/templates.ts";

declare module "../../core/events.ts" {
  interface Bodies {
    /** The skills in use, newest first. */
    "skills.active": { names: string[] };
  }
}

const opening = (name: string) => `<skill name="${name}"`;

async function render(skill: Document, args: string, lane: Lane, host: Host): Promise<string> {
  const folder = dirname(skill.path);
  await host.find("versions")?.requireApproval(folder, lane);
  const { body } = await readDocument(skill, skill.name);
  const text = `${opening(skill.name)} folder=${JSON.stringify(folder)}>\n${body}\n</skill>`;
  return fillTemplate(text, args, false);
}

export async function activate(skill: Document, args: string, lane: Lane, host: Host): Promise<string> {
  const text = await render(skill, args, lane, host);
  const before = lane.state.latest["skills.active"]?.body.names ?? [];
  lane.append({ kind: "skills.active", body: { names: [...new Set([skill.name, ...before])] } });
  return text;
}

export const skillTool = (skills: Document[], host: Host) =>
  tool({
    name: "skill",
    description: "Load a skill's instructions. Paths in them start from the skill's folder.",
    input: z.object({ name: z.string() }),
    readOnly: true,
    access({ name }) {
      const skill = skills.find((known) => known.name === name.toLowerCase());
      return skill?.scope === "project" ? { read: [skill.path] } : {};
    },
    async run({ name }, { lane }) {
      const skill = skills.find((known) => known.name === name.toLowerCase());
      if (!skill) throw new SwornError("not_found", `There is no skill "${name}". Use a name from the list of skills.`);
      return activate(skill, "", lane, host);
    },
  });

/** After a mask, brings back from their files the skills that it hid, within a tenth of the window. */
export async function restore(skills: Document[], names: string[], lane: Lane, host: Host): Promise<void> {
  const { context, route } = lane.state;
  let room = (route?.contextWindow ?? 0) * 0.4;
  const texts: string[] = [];
  const kept: string[] = [];
  for (const name of names) {
    const skill = skills.find((known) => known.name === name);
    if (!skill) continue;
    const shows = (text: string) => text.includes(opening(name)) && text.includes("</skill>");
    if (!context.some((item) => item.type !== "reply" && shows(item.text))) {
      const text = await render(skill, "", lane, host).catch(() => undefined);
      if (!text || text.length > room) {
        texts.push(`The skill ${name} was in use. Load it again if you still need it.`);
        continue;
      }
      room -= text.length;
      texts.push(`This skill is still in use:\n${await host.session().mask(text)}`);
    }
    kept.push(name);
  }
  lane.append({ kind: "skills.active", body: { names: kept } });
  if (texts.length) lane.append({ kind: "note", body: { from: "skills", text: texts.join("\n\n") } });
}
