// What every screen's editor and lists work by.
import type { Image, Message } from "../../core/events.ts";
import { typedPart } from "./blocks.ts";
import type { Choice, CommandInfo } from "./live.ts";
import type { View } from "./view.ts";

/** A slash and a name. A path such as /etc/hosts is the start of a message. */
export const isCommand = (text: string): boolean => /^\s*\/[^\s/]*(?:\s|$)/.test(text);

export const isMessage = (text: string): boolean => !isCommand(text) && !/^\s*!/.test(text);

export const typedIn = ({ text }: { text: string }): string => typedPart(text).typed;

/** The images of `@path` come first in a message, and are attached anew when it is sent again. */
export const pastedIn = ({ text, images = [] }: Message): Image[] =>
  images.slice(typedPart(text).files.filter((path) => /\.(png|jpe?g|gif|webp)$/i.test(path)).length);

/** What the user has sent, oldest first. */
export const sentIn = ({ main }: View): string[] => main.blocks.filter((block) => block.type === "user").map(typedIn);

export function matching<T extends Omit<Choice, "line">>(choices: readonly T[], query: string): T[] {
  const words = query.toLowerCase().split(/\s+/);
  return choices.filter(({ label, detail = "" }) =>
    words.every((word) => `${label} ${detail}`.toLowerCase().includes(word)),
  );
}

/** Where a list opens. */
export const currentOf = (choices: readonly Pick<Choice, "current">[]): number =>
  Math.max(
    0,
    choices.findIndex(({ current }) => current),
  );

export type HelpRow = readonly [name: string, does: string];

export const PREFIXES: HelpRow[] = [
  ["@path", "Attach a file or an image"],
  ["!command", "Run a command, and tell the model its output"],
  ["!!command", "Run a command, and tell the model nothing"],
];

export const helpRow = ({ name, usage = "", description }: CommandInfo): HelpRow => [`/${name} ${usage}`, description];
