import { resolve } from "node:path";
import type { Command } from "commander";
import { SwornError } from "../../../core/errors.ts";
import { formatDollars } from "../../../core/ledger.ts";
import { print, printTable, warn } from "../output.ts";
import { onInterrupt } from "../signals.ts";

type Flag = "dir" | "port" | "host" | "upstream" | "model" | "api" | "price" | "contextWindow" | "budget";
type Flags = Partial<Record<Flag | "tlsCert" | "tlsKey", string>>;

export default function (command: Command): void {
  command
    .description("run a proxy that holds the provider's key and signs a receipt for every model call")
    .option("--dir <dir>", "its folder: keys, receipts, and the settings in notary.jsonc")
    .option("--port <n>", "8470 by default; 0 takes a free one")
    .option("--host <address>", "127.0.0.1 by default")
    .option("--upstream <url>", "the server that gets the calls; its key is SWORN_API_KEY")
    .option("--model <id>", "the only model served; provider/id needs no upstream")
    .option("--api <protocol>", "the upstream's protocol: chat, responses, messages or gemini")
    .option("--price <in,out>", "dollars per million tokens")
    .option("--context-window <tokens>", "for a model that nothing describes")
    .option("--budget <usd>", "the most that one session may cost")
    .option("--tls-cert <file>", "serve HTTPS with this certificate chain")
    .option("--tls-key <file>", "and this private key")
    .action(serve);

  const folder = async () => (await import("../../notary/folder.ts")).Folder.existing(dirOf(command.opts()));
  command
    .command("token <client>")
    .description("print a new token for a client, in place of any that it had")
    .action(async (client: string) => print((await folder()).issue(client)));
  command
    .command("revoke <client>")
    .description("refuse a client's token from now on")
    .action(async (client: string) => (await folder()).revoke(client));
  command
    .command("rotate")
    .description("make a new signing key, which signs from the next start on")
    .action(async () => {
      const opened = await folder();
      print(await opened.rotate());
      warn(`Give auditors the new ${opened.at("trust")}, then restart the notary.`);
    });
  command
    .command("grants [client]")
    .description("list the grants given, also those of sessions that were thrown away")
    .action(async (client: string | undefined) => {
      const { links } = (await import("../../notary/book.ts")).readChains(await folder());
      const rows = [...links.values()]
        .filter(({ grant }) => (client ?? grant.client) === grant.client)
        .map(({ grant, statement }) => [
          new Date(grant.time).toISOString(),
          grant.client,
          grant.session,
          statement ? String(statement.calls) : "open",
          statement ? formatDollars(BigInt(statement.total) - BigInt(grant.spent)) : "",
        ]);
      printTable([["opened", "client", "session", "calls", "cost"], ...rows]);
    });
  command
    .command("check <url> <file>")
    .description("ask a notary whether a bundle is all of its session; the token is SWORN_NOTARY_TOKEN")
    .action(check);
}

function dirOf({ dir }: Flags): string {
  if (dir) return dir;
  throw new SwornError("usage", "The notary needs a folder. Try: sworn notary --dir notary --upstream URL");
}

async function serve(flags: Flags): Promise<void> {
  const { upstream, model, api, price, tlsCert, tlsKey, host } = flags;
  if (!tlsCert !== !tlsKey) throw new SwornError("usage", "Give both --tls-cert and --tls-key, or neither.");
  const number = (text?: string) => (text === undefined ? undefined : Number(text));
  const route = { upstream, model, api, price, contextWindow: number(flags.contextWindow) };
  const options = {
    host,
    port: number(flags.port),
    tls: tlsCert && tlsKey ? { cert: resolve(tlsCert), key: resolve(tlsKey) } : undefined,
    routes: Object.values(route).some((value) => value !== undefined) ? [route] : undefined,
    sessionBudget: flags.budget,
  };
  const dir = dirOf(flags);
  const notary = await (await import("../../notary/server.ts")).startNotary(dir, options, process.env, warn);
  const stopped = new Promise<void>((stop) => onInterrupt(stop));
  print(`The notary is listening on ${notary.url}`);
  warn(`Auditors need ${resolve(dir, "trust")}. A client needs the token in ${resolve(dir, "token")}.`);
  await stopped;
  await notary.close();
}

async function check(url: string, file: string): Promise<void> {
  const [{ checkLatest }, { NotaryClient }, { credentialsFrom }, { pathsFrom }, { readInput }] = await Promise.all([
    import("../../notary/check.ts"),
    import("../../../plugin/notary-api.ts"),
    import("../../../plugin/credentials.ts"),
    import("../../../plugin/paths.ts"),
    import("../../audit/check.ts"),
  ]);
  const client = new NotaryClient(url, credentialsFrom(process.env, pathsFrom(process.env)));
  print(await checkLatest(client, readInput(file)));
}
