import type { Plugin } from "../../plugin/index.ts";
import type {} from "../../plugin/jobs.ts";
import type { Job } from "./job.ts";

declare module "../../core/events.ts" {
  interface Bodies {
    "jobs.start": { job: number; command: string; call: string };
    /** `how` is in words, such as "exited with code 1". */
    "jobs.end": { job: number; how: string };
  }
}

export const jobs = (): Plugin => ({
  name: "jobs",
  setup(host) {
    const all = new Map<number, Promise<Job>>();
    const control = async () => (await import("./control.ts")).control(await Promise.all(all.values()), host);
    return {
      provides: {
        jobs: {
          adopt(running, { lane, call }) {
            const id = (lane.session.state.byKind["jobs.start"]?.at(-1)?.body.job ?? 0) + 1;
            const start = lane.append({
              kind: "jobs.start",
              body: { job: id, command: running.command, call },
              labels: lane.state.labels,
            });
            const job = import("./job.ts").then(({ Job }) => new Job(start, running, lane));
            all.set(id, job);
            const later =
              lane.session.interactive && !lane.parent
                ? "You will be told when it ends."
                : "If you need its result, wait for it before you answer: you will not be woken afterwards.";
            return {
              note: `It is job ${id}. Follow it with the tool jobs {action: read|wait|kill, job: ${id}}. ${later}`,
              onOutput: async (chunk) => (await job).write(chunk),
            };
          },
        },
      },
      tools: [
        {
          name: "jobs",
          summary: "List, read, await or kill background commands",
          load: async () => (await control()).tool,
        },
      ],
      events: { "jobs.start": { skippable: true }, "jobs.end": { skippable: true } },
      commands: [
        {
          name: "jobs",
          usage: "[read N|kill N]",
          description: "List, read or kill background commands",
          run: async (args) => (await control()).command(args),
        },
      ],
      hooks: {
        async open({ state: { byKind } }) {
          if (byKind["jobs.start"]?.length !== byKind["jobs.end"]?.length) (await control()).buryLost();
        },
        end: async (_, lane) => (lane.parent && all.size ? (await control()).leave(lane) : undefined),
        close: async () => (all.size ? (await control()).killAll() : undefined),
      },
    };
  },
});
