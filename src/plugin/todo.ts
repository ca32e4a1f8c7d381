import type { LaneState } from "../core/index.ts";

export interface Todo {
  text: string;
  status: "pending" | "in_progress" | "completed";
}

declare module "../core/events.ts" {
  interface Bodies {
    /** The whole list. */
    "todo.list": { items: Todo[] };
  }
}

export const todosOf = (lane: LaneState): Todo[] => lane.latest["todo.list"]?.body.items ?? [];

const BOXES = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };

export const formatTodos = (items: readonly Todo[]): string =>
  items.map(({ text, status }) => `- ${BOXES[status]} ${text}`).join("\n");
