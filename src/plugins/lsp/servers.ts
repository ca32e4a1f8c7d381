// The servers that Sworn knows, and how each is started without running anything of the project's.
import { existsSync } from "node:fs";
import { posix } from "node:path";
import { type Host, type Settings, SwornError, type Workspace } from "../../plugin/index.ts";
import { shellQuote } from "../../plugin/shells.ts";
import { isUnder } from "../../plugin/walls.ts";

export interface Launch {
  argv: string[];
  env?: Record<string, string>;
  options?: object;
  /** Answers to `workspace/configuration`, by section. */
  settings?: Record<string, unknown>;
}

export interface Server {
  name: string;
  command: string[];
  /** Language ids, by extension. */
  languages: Record<string, string>;
  options?: object;
  /** Only a built-in server has these. A user's is run as they wrote it. */
  install?: string;
  prepare?(workspace: Workspace, real: (program: string) => Promise<string>): Promise<Partial<Launch>>;
}

const each = (extensions: string, id: string) => Object.fromEntries(extensions.split(" ").map((name) => [name, id]));

const BUILT_IN: Server[] = [
  {
    name: "typescript",
    command: ["typescript-language-server", "--stdio"],
    languages: {
      ...each(".ts .mts .cts", "typescript"),
      ...each(".js .mjs .cjs", "javascript"),
      ".tsx": "typescriptreact",
      ".jsx": "javascriptreact",
    },
    install: "npm install -g typescript-language-server typescript@5",
    // Left to itself, it would run the compiler in the project's node_modules, and download types.
    async prepare(workspace, real) {
      const [server, compiler] = await Promise.all([real("typescript-language-server"), real("tsc")]);
      const places = [`${server}/../../node_modules/typescript`, `${server}/../../../typescript`, `${compiler}/../..`];
      for (const place of places) {
        const path = await workspace.resolve(posix.join(place, "lib/tsserver.js"));
        if (isUnder(path, workspace.root) || !(await workspace.stat(path))) continue;
        return { options: { tsserver: { path, useSyntaxServer: "never" }, disableAutomaticTypingAcquisition: true } };
      }
      throw new SwornError("unavailable", `No TypeScript outside the project. The user can run: ${this.install}`);
    },
  },
  {
    name: "python",
    command: ["pyright-langserver", "--stdio"],
    languages: each(".py .pyi", "python"),
    install: "npm install -g pyright",
    // The project's interpreter is not run, so its packages are named instead.
    async prepare(workspace) {
      const extraPaths: string[] = [];
      for (const folder of [".venv/lib", "venv/lib"])
        for (const { name } of await workspace.list(folder).catch(() => []))
          extraPaths.push(posix.join(workspace.root, folder, name, "site-packages"));
      const analysis = { extraPaths, autoSearchPaths: true };
      return { settings: { python: { analysis }, "python.analysis": analysis } };
    },
  },
];

export function serversFrom({ languageServers = {} }: Settings): Server[] {
  const own = Object.entries(languageServers).flatMap(([name, server]) => (server ? { name, ...server } : []));
  return [...own, ...BUILT_IN.filter(({ name }) => !(name in languageServers))];
}

export async function output(workspace: Workspace, command: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  await workspace.exec(command, { timeoutMs: 20_000, onOutput: (chunk) => void chunks.push(chunk) });
  return Buffer.concat(chunks).toString();
}

/** Undefined if it is not installed. On this machine, finding that out starts no process. */
export async function launchOf(server: Server, workspace: Workspace, host: Host): Promise<Launch | undefined> {
  const { command: argv, options } = server;
  if (!server.prepare) return { argv, options };
  const [program = ""] = argv;
  const isRemote = Boolean(workspace.traits?.commands);
  const path = isRemote ? await output(workspace, `printf %s "$PATH"`) : (host.env.PATH ?? "");
  const isOwn = (real: string) => !isUnder(real, workspace.root) && !isUnder(real, host.use("workspace").root);
  // npm puts the `.bin` of every folder above the project on the path.
  const folders = path
    .split(":")
    .filter((folder) => folder.startsWith("/") && isOwn(folder) && !folder.endsWith("/.bin"));
  if (!isRemote && !folders.some((folder) => existsSync(posix.join(folder, program)))) return undefined;
  const PATH = folders.join(":");
  const real = async (name: string) => {
    const found = (await output(workspace, `PATH=${shellQuote(PATH)} type -P ${name}`)).trim();
    return found && workspace.resolve(found);
  };
  const found = await real(program);
  return found && isOwn(found) ? { argv, env: { PATH }, ...(await server.prepare(workspace, real)) } : undefined;
}
