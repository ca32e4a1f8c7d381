// What is the same for both protocols: what the gate judges, what is recorded, and how a failure reads.
import { messageOf } from "../../core/errors.ts";
import type { Access, AgentAnswer, AgentContext, Host, OutsideAgent, Settings } from "../../plugin/index.ts";

type Config = NonNullable<Settings["outsideAgents"]>[string];
export type AcpConfig = Extract<Config, { command: unknown }>;
type A2aConfig = Extract<Config, { url: unknown }>;

interface Link {
  protocol: "a2a" | "acp";
  party: string;
  /** The variables that hold its secrets. */
  keys: string[];
  access: Access;
  ask(task: string, context: AgentContext, keys: Record<string, string>): Promise<AgentAnswer>;
}

const overA2a = ({ url, key }: A2aConfig): Link => ({
  protocol: "a2a",
  party: url,
  keys: key ? [key] : [],
  access: { network: url },
  ask: async (task, context, keys) => (await import("./a2a.ts")).askA2a(url, task, context, key && keys[key]),
});

const overAcp = (name: string, config: AcpConfig): Link => ({
  protocol: "acp",
  party: config.command[0] as string,
  keys: config.keys ?? [],
  access: { command: config.command.join(" "), network: config.network ?? true, write: config.write },
  ask: async (task, context, keys) => (await import("./acp.ts")).askAcp(name, config, task, context, keys),
});

function agentOf(name: string, config: Config, host: Host): OutsideAgent {
  const { protocol, party, keys, access, ask } = "url" in config ? overA2a(config) : overAcp(name, config);
  // Asking for a key now keeps it from tools and from the record, whatever its name looks like.
  const values = keys.map((variable) => [variable, host.use("credentials").get(variable)]);
  const [unset] = values.find(([, value]) => value === undefined) ?? [];
  return {
    name,
    description: config.description,
    access: { sink: `agent:${name}`, ...access },
    async run(task, context) {
      const { lane, child, signal } = context;
      lane.append({ kind: "outside.task", body: { agent: name, protocol, party, child, proven: false } });
      await lane.session.commit();
      try {
        if (unset) throw new Error(`It needs ${unset}, which is not set.`);
        return { ...(await ask(task, context, Object.fromEntries(values))), asOf: [{ source: `agent:${name}` }] };
      } catch (error) {
        if (signal.aborted) return { reason: "cancelled", text: "" };
        return { reason: "failed", text: "", message: `The outside agent ${name} failed. ${messageOf(error)}` };
      }
    },
  };
}

export const agentsOf = (host: Host): OutsideAgent[] =>
  Object.entries(host.settings.outsideAgents ?? {}).map(([name, config]) => agentOf(name, config, host));
