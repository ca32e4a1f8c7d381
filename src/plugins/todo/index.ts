import type { Plugin } from "../../plugin/index.ts";
import { formatTodos } from "../../plugin/todo.ts";

export const todo = (): Plugin => ({
  name: "todo",
  setup: () => ({
    tools: [{ name: "todo", summary: "Keep a task list", load: async () => (await import("./tool.ts")).todoTool }],
    events: { "todo.list": { skippable: true } },
    hooks: {
      // A mask may have hidden the list. Recording it again marks that the model has been told since.
      beforeStep(lane) {
        const list = lane.state.latest["todo.list"];
        if (!list || (lane.state.masks.at(-1) ?? -1) < list.seq) return;
        if (list.body.items.every(({ status }) => status === "completed")) return;
        lane.append({ kind: "todo.list", body: list.body, labels: list.labels });
        lane.append({ kind: "note", body: { from: "todo", text: `Your task list:\n${formatTodos(list.body.items)}` } });
      },
    },
  }),
});
