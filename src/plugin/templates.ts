import type { Document } from "./documents.ts";
import type { Command } from "./parts.ts";
import type { Session } from "./session.ts";

/** A `/NAME args` command for each document, which sends its text. A command that exists is never replaced. */
export function documentCommands(
  documents: Document[],
  session: Session,
  expand: (document: Document, args: string) => Promise<string>,
): Command[] {
  const taken = new Set(session.commands.flatMap(({ name, aliases = [] }) => [name, ...aliases]));
  return documents.flatMap((document): Command | [] => {
    const { name, description, fields, path } = document;
    if (taken.has(name)) {
      session.notice(`${path} gives no command, since /${name} exists. Rename it.`);
      return [];
    }
    const hint = fields["argument-hint"];
    return {
      name,
      description,
      usage: Array.isArray(hint) ? `[${hint.join(", ")}]` : typeof hint === "string" ? hint : undefined,
      async run(args) {
        const { expandMentions } = await import("./mentions.ts");
        const { text, ...options } = await expandMentions(await expand(document, args.trim()), session.main);
        await session.send(text, options);
      },
    };
  });
}

/** Fills `$ARGUMENTS` and, if `positional`, `$@` and `$1` to `$9`. Arguments that have no place go at the end. */
export function fillTemplate(template: string, args: string, positional: boolean): string {
  const words = Array.from(args.matchAll(/"([^"]*)"|'([^']*)'|\S+/g), (word) => word[1] ?? word[2] ?? word[0]);
  let placed = 0;
  const text = template.replace(/\$(?:ARGUMENTS\b|(@)|([1-9])(?!\d|[.,]\d))/g, (found, every, position) => {
    if (!positional && (every || position)) return found;
    placed = Math.max(placed, position ? Number(position) : words.length);
    return position ? (words[position - 1] ?? "") : args;
  });
  return placed >= words.length ? text : `${text}\n\n${placed ? words.slice(placed).join(" ") : args}`;
}
