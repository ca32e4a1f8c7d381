import type { Json, Plugin, Tool } from "../../plugin/index.ts";
import type * as change from "./change.ts";
import type * as reading from "./read.ts";
import { existingSpelling } from "./spelling.ts";

// These are in every first request, so they are plain JSON Schema: zod would add a tenth to the time to start.
const [string, number] = [{ type: "string" }, { type: "number" }];
const object = (properties: Record<string, Json>, ...required: string[]) => ({ type: "object", properties, required });
const replacement = { old: string, new: string, all: { type: "boolean" } };

const read: Tool<Parameters<typeof reading.read>[0]> = {
  name: "read",
  description: "Read a text file, image or folder. offset is the first line, from 1; limit counts lines.",
  input: object({ path: string, offset: number, limit: number }, "path"),
  front: true,
  readOnly: true,
  repeatable: true,
  access: ({ path }) => ({ read: [path] }),
  run: async (args, context) => (await import("./read.ts")).read(args, context),
};

const write: Tool<Parameters<typeof change.write>[0]> = {
  name: "write",
  description: "Create or replace a file.",
  input: object({ path: string, content: string }, "path", "content"),
  front: true,
  access: ({ path }) => ({ write: [path] }),
  run: async (args, context) => (await import("./change.ts")).write(args, context),
};

const edit: Tool<Parameters<typeof change.edit>[0]> = {
  name: "edit",
  description: "Replace old with new in a file. old must match once, unless all. For several changes give edits.",
  input: object(
    { path: string, ...replacement, edits: { type: "array", items: object(replacement, "old", "new") } },
    "path",
  ),
  front: true,
  access: ({ path }) => ({ read: [path], write: [path] }),
  run: async (args, context) => (await import("./change.ts")).edit(args, context),
};

export const files = (): Plugin => ({
  name: "files",
  setup: () => ({
    tools: [read, write, edit],
    hooks: {
      // This comes before the gate, so that policy judges the file that will really be opened.
      async beforeTool(call, lane) {
        if (call.tool !== read && call.tool !== edit) return;
        const args = call.args as { path: string; [key: string]: Json };
        const path = await existingSpelling(args.path, lane.workspace);
        if (path !== args.path) return { args: { ...args, path } };
      },
    },
  }),
});
