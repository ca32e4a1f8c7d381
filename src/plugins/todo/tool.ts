import * as z from "zod/mini";
import { tool } from "../../plugin/index.ts";
import { formatTodos, type Todo, todosOf } from "../../plugin/todo.ts";

const item = z.object({
  text: z.string().check(z.minLength(1), z.maxLength(500)),
  status: z.optional(z.enum(["pending", "in_progress", "completed"])),
});

export const todoTool = tool({
  name: "todo",
  description: "Keep a task list that the user sees. `items` replaces the whole list; leave it out to read the list.",
  input: z.object({ items: z.optional(z.array(item).check(z.maxLength(100))) }),
  readOnly: true,
  run(args, { lane }) {
    if (!args.items) return formatTodos(todosOf(lane.state)) || "The list is empty.";
    const items = args.items.map(({ text, status = "pending" }): Todo => ({ text, status }));
    lane.append({ kind: "todo.list", body: { items }, labels: lane.state.labels });
    const done = items.filter(({ status }) => status === "completed").length;
    return { text: `${done} of ${items.length} done.`, details: { list: formatTodos(items) } };
  },
  display: ({ details, text }) => (details as { list?: string } | undefined)?.list ?? text,
});
