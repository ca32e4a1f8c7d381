// The scripts are made from the commands themselves, so they cannot fall behind.
import { Argument, Command } from "commander";
import { print } from "../output.ts";

const files = import.meta.glob<{ default(command: Command): void }>("./*.ts");

const wordsOf = (command: Command): string[] => [
  ...command.commands.map((inner) => inner.name()),
  ...command.options.flatMap(({ long }) => long ?? []),
  "--help",
];

function bash(commands: Command[]): string {
  const cases = commands.map((command) => `    ${command.name()}) words="${wordsOf(command).join(" ")}" ;;`);
  return `_sworn() {
  local words
  case "\${COMP_WORDS[1]}" in
${cases.join("\n")}
  esac
  [ "$COMP_CWORD" = 1 ] && words="${commands.map((command) => command.name()).join(" ")}"
  COMPREPLY=($(compgen -W "$words" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _sworn sworn`;
}

function fish(commands: Command[]): string {
  const quoted = (text: string) => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const lines = commands.flatMap((command) => {
    const within = `complete -c sworn -n '__fish_seen_subcommand_from ${command.name()}'`;
    return [
      `complete -c sworn -f -n __fish_use_subcommand -a ${command.name()} -d ${quoted(command.description())}`,
      ...command.commands.map((inner) => `${within} -f -a ${inner.name()} -d ${quoted(inner.description())}`),
      ...command.options.flatMap(({ long, description }) =>
        long ? `${within} -l ${long.slice(2)} -d ${quoted(description)}` : [],
      ),
    ];
  });
  return lines.join("\n");
}

const SHELLS = {
  bash,
  fish,
  zsh: (commands: Command[]) => `autoload -Uz bashcompinit && bashcompinit\n${bash(commands)}`,
};

export default function (command: Command): void {
  command
    .description("print completions for a shell, as in: source <(sworn completions bash)")
    .addArgument(new Argument("<shell>").choices(Object.keys(SHELLS)))
    .action(async (shell: keyof typeof SHELLS) => {
      const commands = [command];
      for (const [path, load] of Object.entries(files)) {
        const other = new Command(path.slice("./".length, -".ts".length));
        (await load()).default(other);
        commands.push(other);
      }
      print(SHELLS[shell](commands));
    });
}
