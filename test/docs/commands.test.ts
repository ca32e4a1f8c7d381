import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { call, scratch } from "../support/index.ts";
import { PAGES, ROOT, SWORN_LINES, tokensOf } from "./manual.ts";

const FOLDER = join(ROOT, "src/hosts/cli/commands");
const DEFINITIONS = new Map<string, (command: Command) => void>();
for (const file of readdirSync(FOLDER))
  DEFINITIONS.set(file.replace(/\.ts$/, ""), (await import(join(FOLDER, file))).default);

/** The real command that these arguments reach, with every action taken out. */
function commandFor([first = "", ...rest]: string[]) {
  const named = /^[a-z\d]+$/.test(first);
  const name = named ? first : first === "-p" ? "run" : "chat";
  const define = DEFINITIONS.get(name);
  if (!define) throw new Error(`There is no command ${name}`);
  const command = new Command(name).exitOverride().configureOutput({ writeErr() {} });
  define(command);
  const onlyGroups = command.commands.length && !command.options.length;
  for (const each of onlyGroups ? command.commands : [command, ...command.commands]) each.action(() => {});
  return { command, args: named ? rest : [first, ...rest].filter(Boolean) };
}

test("every sworn line of a block parses", async () => {
  const wrong = [];
  for (const line of SWORN_LINES) {
    try {
      const { command, args } = commandFor(line.args);
      await command.parseAsync(args, { from: "user" });
    } catch (error) {
      wrong.push(`${line.page}: sworn ${line.args.join(" ")}: ${error.message}`);
    }
  }
  expect(SWORN_LINES.length).toBeGreaterThan(50);
  expect(wrong).toEqual([]);
});

const MENTIONS = PAGES.flatMap((page) =>
  tokensOf(page, "codespan").flatMap(({ text }) => (/^sworn [a-z]/.test(text) ? [{ page, text }] : [])),
);

test("every command that a sentence or table names has the flags that it is given there", () => {
  const wrong = MENTIONS.filter(({ text }) => {
    const [, name, inner] = text.split(" ");
    if (!DEFINITIONS.has(name)) return true;
    const { command } = commandFor([name]);
    const flags = [command, ...command.commands.filter((each) => each.name() === inner)]
      .flatMap(({ options }) => options)
      .flatMap(({ long, short }) => [long, short]);
    return (text.match(/(?<=[ []) ?--?[a-zA-Z][a-z-]*/g) ?? []).some((flag) => ![...flags, "--help"].includes(flag));
  });
  expect(wrong).toEqual([]);
});

test("the manual names every command", () => {
  const named = [...MENTIONS.map(({ text }) => text.split(" ")[1]), ...SWORN_LINES.map(({ args }) => args[0]), "chat"];
  expect([...DEFINITIONS.keys()].filter((name) => !named.includes(name))).toEqual([]);
});

/** Lines that are only parsed here, and why. */
const NOT_RUN: [RegExp, string][] = [
  [/^$|^(-c|-r|fix the failing test)$/, "needs a terminal: test/tui"],
  [/^(web|a2a|notary|worker|schedule run)\b/, "serves until it is stopped: each has tests of its own"],
  [/:\/\/|--(notary|temporal|model|local)\b|^run -m /, "names a server or a vendor"],
  [/^mcp /, "names servers that do not exist: test/extensions"],
  [/^import /, "needs another harness's file: test/context"],
  [/^release /, "needs a label policy and an approver: test/provenance"],
  [/--require .*exchanges/, "needs a notary: test/notary"],
  [/^batch |tasks\.out/, "needs the repositories that its tasks name: test/batch"],
];
const RUN = SWORN_LINES.filter(({ args }) => !NOT_RUN.some(([pattern]) => pattern.test(args.join(" "))));

/** A project in which one session has run, so that the lines of a page have something to work on. */
async function project() {
  const box = scratch({
    "package.json": '{ "scripts": { "test": "true" } }',
    "test/cart.test.js": "",
    "AGENTS.md": "Rule 0\n",
    "customers/a.csv": "Ada Example,12\n",
  });
  box.commit();
  box.git("config", "user.name", "Test");
  box.git("config", "user.email", "test@example.com");
  const edits = [0, 1, 2].map((n) => call("edit", { path: "AGENTS.md", old: `Rule ${n}`, new: `Rule ${n + 1}` }));
  const replies: any[] = [...edits, call("read", { path: "customers/a.csv" })];
  const model = await box.model(() => replies.shift() ?? "Done");
  const labels = { paths: { customers: ["customers"] }, sinks: { model: ["customers"], export: ["customers"] } };
  const settings = { baseUrl: model.url, model: "scripted", price: "1,1", labels };
  box.write("~/.config/sworn/config.jsonc", JSON.stringify(settings));
  const { session } = await box.agent().run("Change the rule.");
  box.write("trust.jsonc", (await box.sworn(["verify", "--print-trust"])).stdout);
  return { box, session };
}

test.each([...new Set(RUN.map(({ page }) => page))])("the lines of %s run, in order", async (page) => {
  const { box, session } = await project();
  let schedule: string | undefined;
  for (const { args } of RUN.filter((line) => line.page === page)) {
    const filled = args.map((word) => (/^(ID|SESSION)$/.test(word) ? (schedule ?? session) : word));
    const { code, stdout, stderr } = await box.sworn(filled);
    expect(code, `sworn ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
    if (args[0] === "schedule") schedule ??= stdout.match(/\b[\da-f]{6,}\b/)?.[0];
  }
});
