import * as z from "zod/mini";
import { type Json, type Plugin, tool } from "../../plugin/index.ts";
import { existingSpelling } from "./spelling.ts";

const change = { old: z.string(), new: z.string(), all: z.optional(z.boolean()) };

const read = tool({
  name: "read",
  description: "Read a text file, image or folder. offset is the first line, from 1; limit counts lines.",
  input: z.object({ path: z.string(), offset: z.optional(z.number()), limit: z.optional(z.number()) }),
  front: true,
  readOnly: true,
  repeatable: true,
  access: ({ path }) => ({ read: [path] }),
  run: async (args, context) => (await import("./read.ts")).read(args, context),
});

const write = tool({
  name: "write",
  description: "Create or replace a file.",
  input: z.object({ path: z.string(), content: z.string() }),
  front: true,
  access: ({ path }) => ({ write: [path] }),
  run: async (args, context) => (await import("./change.ts")).write(args, context),
});

const edit = tool({
  name: "edit",
  description: "Replace old with new in a file. old must match once, unless all. For several changes give edits.",
  input: z.object({
    path: z.string(),
    old: z.optional(change.old),
    new: z.optional(change.new),
    all: change.all,
    edits: z.optional(z.array(z.object(change))),
  }),
  front: true,
  access: ({ path }) => ({ read: [path], write: [path] }),
  run: async (args, context) => (await import("./change.ts")).edit(args, context),
});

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
