import { type Command, InvalidArgumentError } from "commander";
import { type AgentFlags, agentFrom, port, withAgentFlags } from "../flags.ts";
import { print, warn } from "../output.ts";
import { onInterrupt } from "../signals.ts";

type Flags = AgentFlags & { open: boolean; port: number; host: string };

function hostname(text: string): string {
  const url = `http://${/^[^[].*:|^:/.test(text) ? `[${text}]` : text}`;
  const name = URL.canParse(url) && new URL(url).hostname;
  if (name && name !== "0.0.0.0" && name !== "[::]") return name;
  throw new InvalidArgumentError("Give the one address or name that the browser will use.");
}

export default function (command: Command): void {
  withAgentFlags(command)
    .description("work in a browser")
    .option("--no-open", "only print the address")
    .option("--port <n>", "0 is any free one", port, 0)
    .option("--host <address>", "where to listen", hostname, "127.0.0.1")
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const { serveWeb } = await import("../../web/server.ts");
  const { isLoopback } = await import("../../web/guard.ts");
  const home = await agentFrom(flags);
  const agentIn = (cd: string) => agentFrom({ ...flags, cd }, { interactive: true });
  await home.withSeams(async (seams) => {
    const server = await serveWeb({ home, agentIn, store: seams.use("store"), hostname: flags.host, port: flags.port });
    const interrupted = new Promise<void>((resolve) => onInterrupt(resolve));
    print(server.url);
    warn("Whoever has this address can act as you. Press Ctrl+C to stop.");
    if (!isLoopback(flags.host)) warn("It is served without encryption. Across a network, prefer a tunnel: ssh -L.");
    if (flags.open) await openBrowser(server.launchUrl);
    await interrupted;
    await server.close();
  });
}

async function openBrowser(url: string): Promise<void> {
  const { spawn } = await import("node:child_process");
  const program = process.env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  spawn(program, [url], { stdio: "ignore", detached: true })
    .on("error", () => warn(`No browser could be started with ${program}. Open the address yourself.`))
    .unref();
}
