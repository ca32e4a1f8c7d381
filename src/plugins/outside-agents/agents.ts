// What is the same for both protocols: what the gate judges, what is recorded, and how a failure reads.
import { type Access, type Host, messageOf, type OutsideAgent, type Settings, SwornError } from "../../plugin/index.ts";

type Config = NonNullable<Settings["outsideAgents"]>[string];
export type AcpConfig = Extract<Config, { command: unknown }>;
export type A2aConfig = Extract<Config, { url: unknown }>;

function accessOf(name: string, config: Config): Access {
  const sink = `agent:${name}`;
  if ("url" in config) return { sink, network: config.url };
  return { sink, command: config.command.join(" "), network: config.network ?? true, write: config.write };
}

function agentOf(name: string, config: Config, host: Host): OutsideAgent {
  const keyOf = (variable: string) => {
    const key = host.use("credentials").get(variable);
    if (key === undefined) throw new SwornError("settings", `It needs ${variable}, which is not set.`);
    return key;
  };
  // Asking for a key now keeps it from tools and from the record, whatever its name looks like.
  for (const variable of "url" in config ? [config.key ?? []].flat() : (config.keys ?? []))
    host.use("credentials").get(variable);
  const [protocol, party] =
    "url" in config ? (["a2a", config.url] as const) : (["acp", config.command[0] as string] as const);

  return {
    name,
    description: config.description,
    access: accessOf(name, config),
    async run(task, context) {
      const { lane, child, signal } = context;
      lane.append({ kind: "outside.task", body: { agent: name, protocol, party, child, proven: false } });
      await lane.session.commit();
      try {
        const answer =
          "url" in config
            ? await (await import("./a2a.ts")).askA2a(config, task, context, config.key && keyOf(config.key))
            : await (await import("./acp.ts")).askAcp(name, config, task, context, keyOf);
        return { ...answer, asOf: [{ source: `agent:${name}` }] };
      } catch (error) {
        if (signal.aborted) return { reason: "cancelled", text: "" };
        return { reason: "failed", text: "", message: `The outside agent ${name} failed. ${messageOf(error)}` };
      }
    },
  };
}

export const agentsOf = (host: Host): OutsideAgent[] =>
  Object.entries(host.settings.outsideAgents ?? {}).map(([name, config]) => agentOf(name, config, host));
