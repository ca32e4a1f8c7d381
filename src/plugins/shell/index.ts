import type { Plugin, Tool } from "../../plugin/index.ts";

export interface BashArgs {
  command: string;
  timeout?: number;
  background?: boolean;
  network?: boolean;
  write?: string[];
  reason?: string;
}

const input = {
  type: "object",
  properties: {
    command: { type: "string" },
    timeout: { type: "number" },
    background: { type: "boolean" },
    network: { type: "boolean" },
    write: { type: "array", items: { type: "string" } },
    reason: { type: "string" },
  },
  required: ["command"],
};

export const shell = (): Plugin => ({
  name: "shell",
  needs: ["workspace"],
  setup(host) {
    let code: Promise<typeof import("./run.ts")> | undefined;
    const bash: Tool<BashArgs> = {
      name: "bash",
      description:
        "Run a command in a fresh shell in the workspace. timeout is in seconds (120). It is sandboxed: " +
        "to use the network or write other folders, set network or write, with a reason for the user.",
      input,
      front: true,
      access: ({ command, network, write, reason }) => ({ command, network, write, reason }),
      async run(args, context) {
        code ??= import("./run.ts");
        return (await code).run(args, context, host);
      },
    };
    return { tools: [bash], events: { "shell.pruned": { skippable: true } } };
  },
});
