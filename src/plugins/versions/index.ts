import type { Lane, Plugin } from "../../plugin/index.ts";
import type {} from "../../plugin/versions.ts";
import type { Tracker } from "./tracker.ts";

const NAMES_A_RESOURCE = /\b(skills|prompts|commands|agents)\/|(AGENTS|CLAUDE)\.md/i;

export const versions = (): Plugin => ({
  name: "versions",
  needs: ["workspace"],
  setup(host) {
    let loaded: Promise<Tracker> | undefined;
    const tracker = () => {
      loaded ??= import("./tracker.ts").then(({ Tracker }) => new Tracker(host));
      return loaded;
    };
    // From a turn's first effect to its end, a change is put down to the agent.
    let watching: Promise<void> | undefined;
    let hadTerminal = false;
    /** Something that the agent started may go on changing files after its turn. */
    const lingers = ({ session: { state } }: Lane) =>
      hadTerminal ||
      state.byKind["jobs.start"]?.length !== state.byKind["jobs.end"]?.length ||
      [...state.lanes.values()].filter(({ turn }) => turn).length > 1;
    const stop = async (lane: Lane) => {
      watching = undefined;
      await (await tracker()).end(lane);
    };

    return {
      provides: {
        versions: {
          async requireApproval(folder, lane) {
            const ready = await tracker();
            await (watching ? ready.look(lane) : ready.recover(lane));
            await ready.requireApproval(folder, lane);
          },
        },
      },
      events: { "versions.change": { skippable: true } },
      commands: [
        {
          name: "versions",
          usage: "[diff|rollback|approve N]",
          description: "List, compare or roll back the agent's changes to skills, prompts and memory",
          run: async (args, session) => (await tracker()).command(args.split(/\s+/).filter(Boolean), session.main),
        },
      ],
      hooks: {
        async beforeTool({ tool }, lane) {
          if (tool.readOnly) return;
          hadTerminal ||= tool.name === "terminal";
          watching ??= tracker().then((ready) => ready.begin(lane));
          await watching;
        },
        // Looking after every call would make each step pay. The rest is found when the turn ends.
        async afterTool(_, { id, tool, access }, lane) {
          if (!watching || tool.readOnly) return;
          if (tool.name === "memory" || NAMES_A_RESOURCE.test(`${access.write} ${access.command}`)) {
            await (await tracker()).look(lane, id);
          }
        },
        async end(_, lane) {
          if (!watching || lane.parent) return;
          await (lingers(lane) ? (await tracker()).look(lane) : stop(lane));
        },
        close: async ({ main }) => watching && stop(main),
      },
    };
  },
});
