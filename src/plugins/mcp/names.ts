// Names that every provider accepts. One that had to change gets a hash of the original, so no two collide.
import { hash } from "node:crypto";

const MAX_NAME = 64;
const MAX_SERVER = 24;

const cleaned = (name: string) => name.replace(/[^\w-]/g, "_");

function shorten(name: string, clean: string, room: number): string {
  if (clean === name && name.length <= room) return name;
  return `${clean.slice(0, room - 7).replace(/_+$/, "")}_${hash("sha256", name).slice(0, 6)}`;
}

/** Two underscores end a server's name, so it may hold none. */
export const groupName = (server: string): string =>
  `mcp__${shorten(server, server.replace(/[^A-Za-z\d-]+/g, "_").replace(/_$/, ""), MAX_SERVER)}`;

export const memberName = (group: string, member: string): string =>
  `${group}__${shorten(member, cleaned(member), MAX_NAME - group.length - 2)}`;

/** Whether a rule names a tool by its server, or in the server's own spelling. */
export function ruleCovers(rule: string, server: string, tool: string): boolean {
  const group = groupName(server);
  const prefix = [`mcp__${server}`, group].find((start) => `${rule}__`.startsWith(`${start}__`));
  if (!prefix) return false;
  const member = rule.slice(prefix.length + 2);
  // A rule for all of a server's tools holds for its resources too.
  if (!member || member === "*") return `${tool}__`.startsWith(`${group}__`);
  if (!member.endsWith("*")) return tool === memberName(group, member);
  return tool.startsWith(`${group}__${cleaned(member.slice(0, -1))}`);
}
