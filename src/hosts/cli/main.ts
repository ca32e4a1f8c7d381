// Finds the command, loads only that one, and turns its outcome into an exit status.
import { Command, CommanderError } from "commander";
import { codeOf, messageOf, SwornError } from "../../core/errors.ts";
import { VERSION } from "../../core/events.ts";
import { flush, warn } from "./output.ts";

// What every run needs before its first request. Naming it here puts it in the first chunk, instead of in thirty.
export * as models from "../../plugins/models/service.ts";
export * as chat from "../../wire/codecs/chat.ts";
export * as run from "./commands/run.ts";

/** Each file in commands/ is the command of that name. Its action sets `process.exitCode` if that is not 0. */
const files = import.meta.glob<{ default(command: Command): void }>("./commands/*.ts");
const commands = new Map(Object.entries(files).map(([path, load]) => [path.slice("./commands/".length, -3), load]));

/** `sworn -p` is `sworn run`, and flags or nothing open the terminal interface. */
function withCommand(args: string[]): string[] {
  const [first = ""] = args;
  if (commands.has(first) || ["help", "--help", "-h", "--version", "-V"].includes(first)) return args;
  if (args.includes("-p") || args.includes("--print")) return ["run", ...args];
  // One word is more likely a misspelt command than a prompt.
  return /^[a-z]+$/.test(first) ? args : ["chat", ...args];
}

async function main(): Promise<void> {
  const args = withCommand(process.argv.slice(2));
  const program = new Command("sworn")
    .description("A coding agent whose work can be checked")
    .version(VERSION)
    .exitOverride();
  const named = [...commands].filter(([name]) => name === args[0]);
  for (const [name, load] of named.length ? named : commands) (await load()).default(program.command(name));
  await program.parseAsync(args, { from: "user" });
}

function statusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2; // it has printed its own message
  const expected = error instanceof SwornError || codeOf(error) !== undefined;
  warn(expected || !(error instanceof Error) ? messageOf(error) : (error.stack ?? error.message));
  return ["usage", "settings", "not_found"].includes(codeOf(error) ?? "") ? 2 : 1;
}

// Node exits with 0 when all that is left is a promise that nothing can settle.
process.once("beforeExit", () => {
  warn("Stopped early: a plugin or tool waits for something that can no longer happen.");
  process.exitCode = 1;
});

void main()
  .catch((error) => {
    process.exitCode = statusOf(error);
  })
  .then(flush)
  .then(() => process.exit());
