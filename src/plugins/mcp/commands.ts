// What the user can do with servers: see them, sign in, and send their prompts.
import { spawn } from "node:child_process";
import type { Prompt } from "@modelcontextprotocol/client";
import { type Command, counted, messageOf, oneLine, type Seams, type Session, SwornError } from "../../plugin/index.ts";
import { labelsOfServer } from "../../rules/flows.ts";
import type { Connection } from "./connection.ts";
import { outputOf } from "./content.ts";
import { memberName } from "./names.ts";
import type { Server } from "./server.ts";
import { resourcesOf } from "./tools.ts";

const promptsOf = async ({ client }: Connection): Promise<Prompt[]> =>
  client.getServerCapabilities()?.prompts ? (await client.listPrompts()).prompts : [];

const usageOf = (prompt: Prompt) =>
  prompt.arguments?.map(({ name, required }) => (required ? name.toUpperCase() : `[${name}]`)).join(" ") ?? "";

export function serverNamed(servers: Seams["mcp"] | undefined, name: string): Promise<Server> {
  if (servers?.names.includes(name)) return servers.server(name);
  throw new SwornError(
    "not_found",
    `There is no MCP server "${name}". There are: ${servers?.names.join(", ") ?? "none"}.`,
  );
}

/** Connects, and tells what the server has or why it failed. */
function describeServer(server: Server, inFull: boolean): Promise<{ ok: boolean; text: string }> {
  const described = server.use({}, async (connection) => {
    const { tools, broken } = await connection.list();
    const lines = [`${server.name}: connected, ${counted(tools.size, "tool")}`];
    for (const name of broken) lines.push(`  ${oneLine(name)} is left out: its definition is malformed`);
    if (!inFull) return lines;
    for (const [name, { description }] of tools) lines.push(`  ${name}  ${oneLine(description ?? "", 80)}`.trimEnd());
    try {
      for (const prompt of await promptsOf(connection))
        lines.push(`  prompt ${oneLine(`${prompt.name} ${usageOf(prompt)}`)}`);
      const { length } = await resourcesOf(connection);
      if (length) lines.push(`  resources: ${length}`);
    } catch (error) {
      lines.push(`  Its prompts or resources could not be listed: ${oneLine(messageOf(error))}`);
    }
    return lines;
  });
  return described.then(
    (lines) => ({ ok: true, text: lines.join("\n") }),
    (error) => ({ ok: false, text: messageOf(error) }),
  );
}

/** The server of that name, or all. */
export const describeServers = (servers: Seams["mcp"] | undefined, name: string | undefined, inFull: boolean) =>
  Promise.all(
    (name ? [name] : (servers?.names ?? [])).map(async (one) =>
      describeServer(await serverNamed(servers, one), inFull),
    ),
  );

export async function signIn(
  server: Server,
  tell: (text: string) => void,
  browser = process.env.BROWSER,
): Promise<string> {
  await server.signIn((url) => {
    // The server chose this address, and an opener would run whatever handles its scheme.
    if (!/^https?:$/.test(url.protocol)) throw new Error("its sign-in page is not an http(s) URL");
    tell(`To sign in to ${server.name}, open ${url}`);
    const program = browser || (process.platform === "darwin" ? "open" : "xdg-open");
    spawn(program, [url.href], { stdio: "ignore", detached: true })
      .on("error", () => {}) // The address has been shown.
      .unref();
  });
  return `Signed in to ${server.name}.`;
}

async function sendPrompt(server: Server, name: string, args: string, session: Session): Promise<undefined> {
  const prompt = (await server.use({}, promptsOf)).find((one) => one.name === name);
  if (!prompt) throw new SwornError("usage", `${server.name} has no prompt ${name}. See /mcp ${server.name}.`);
  const words = Array.from(args.matchAll(/"([^"]*)"|\S+/g), (word) => word[1] ?? word[0]);
  const wanted = prompt.arguments ?? [];
  if (wanted.some(({ required }, at) => required && at >= words.length))
    throw new SwornError("usage", `The prompt ${name} takes: ${usageOf(prompt)}`);
  const given = wanted
    .slice(0, words.length)
    .map((one, at) => [one.name, at === wanted.length - 1 ? words.slice(at).join(" ") : words[at]]);
  const { messages } = await server.use({}, ({ client }, options) =>
    client.getPrompt({ name, arguments: Object.fromEntries(given) }, options),
  );
  const { text, images } = await outputOf(
    messages.map(({ content }) => content),
    session,
  );
  const labels = labelsOfServer(session.settings.labels ?? {}, server.name);
  await session.send(text, { images, labels, asOf: [{ source: `mcp:${server.name}` }] });
}

/** Connects, and gives a `/mcp__server__prompt` for each of the server's prompts. */
export async function promptCommands(server: Server): Promise<Command[]> {
  const prompts = await server.use({}, (connection) => connection.list().then(() => promptsOf(connection)));
  return prompts.map((prompt) => ({
    name: memberName(server.group, prompt.name),
    usage: oneLine(usageOf(prompt)),
    description: oneLine(prompt.description ?? `A prompt of ${server.name}`),
    run: (args, session) => sendPrompt(server, prompt.name, args, session),
  }));
}

export async function mcpCommand(line: string, session: Session, servers: Seams["mcp"], browser?: string) {
  const [, name = "", second = "", rest = ""] = /^(\S*)\s*(\S*)\s*(.*)$/s.exec(line.trim()) ?? [];
  if (name === "login" && second) return signIn(await serverNamed(servers, second), session.notice, browser);
  if (second) return sendPrompt(await serverNamed(servers, name), second, rest, session);
  return (await describeServers(servers, name, !!name)).map(({ text }) => text).join("\n");
}
