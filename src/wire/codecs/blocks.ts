import type { Role } from "../codec.ts";

/**
 * What comes before a message's blocks, where the two sides must take turns. The last message is left open, so that
 * more from the same side can join it.
 */
export function turn(role: Role, previous: Role | undefined): string {
  const side = (of: Role) => (of === "assistant" ? of : "user");
  if (previous && side(previous) === side(role)) return ",";
  return `${previous ? "]}," : ""}{"role":"${side(role)}","content":[`;
}
