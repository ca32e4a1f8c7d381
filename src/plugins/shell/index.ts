import * as z from "zod/mini";
import { type Plugin, tool } from "../../plugin/index.ts";

const input = z.object({
  command: z.string(),
  timeout: z.optional(z.number().check(z.positive())),
  background: z.optional(z.boolean()),
  network: z.optional(z.boolean()),
  write: z.optional(z.array(z.string())),
  reason: z.optional(z.string()),
});

export type BashArgs = z.output<typeof input>;

export const shell = (): Plugin => ({
  name: "shell",
  needs: ["workspace"],
  setup(host) {
    let code: Promise<typeof import("./run.ts")> | undefined;
    const bash = tool({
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
    });
    return { tools: [bash] };
  },
});
