import type { Item, Plugin } from "../../plugin/index.ts";
import { limitsOf } from "./limits.ts";
import { unlessRepeated } from "./repeats.ts";

/** A shorter result is always sent as it is. */
const LONG = 1_000;

export const compaction = (): Plugin => ({
  name: "compaction",
  setup({ settings }) {
    const layers = () => import("./layers.ts");
    const commands = () => import("./commands.ts");
    /** The size at which a context is next worth a look. A rewrite makes a new array, which starts afresh. */
    const nextLook = new WeakMap<Item[], number>();
    return {
      provides: { compactor: { shrink: async (lane) => (await layers()).afterOverflow(lane) } },
      events: { "compaction.window": { skippable: true }, "compaction.hold": { skippable: true } },
      hooks: {
        route(route, { state }) {
          const learnt = state.latest["compaction.window"]?.body;
          if (learnt?.model !== route.model || learnt.stated !== route.contextWindow) return;
          return { ...route, contextWindow: learnt.tokens };
        },
        async afterTool(output, { id, tool, access }, lane) {
          // A call that a program made needs the text itself.
          if (output.text.length < LONG || !lane.state.calls.some((call) => call.id === id)) return;
          if (tool.name === "read") return unlessRepeated(output, lane);
          if (tool.name === "bash")
            return (await import("./passes.ts")).withoutPasses(output, access.command ?? "", lane);
        },
        async beforeStep(lane) {
          const limits = limitsOf(lane, settings);
          const { tokens } = await lane.measure();
          const { context } = lane.state;
          if (tokens < (nextLook.get(context) ?? limits.prune)) return;
          const step = tokens + limits.window * 0.03;
          nextLook.set(context, Math.min(step, tokens < limits.summary ? limits.summary : limits.window));
          return (await layers()).makeRoom(lane, limits);
        },
      },
      commands: [
        {
          name: "compact",
          usage: "[what to keep]",
          description: "Replace the older conversation by a summary",
          run: async (focus, { main }) => (await commands()).compact(main, focus),
        },
        {
          name: "uncompact",
          usage: "[EVENT]",
          description: "Bring back what the last compaction hid, or all since an event",
          run: async (args, { main }) => (await commands()).uncompact(main, args),
        },
        {
          name: "context",
          description: "Show what fills the context window",
          run: async (_, { main }) => (await commands()).showContext(main),
        },
      ],
    };
  },
});
