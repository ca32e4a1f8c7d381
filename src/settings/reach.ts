import * as z from "zod";

const root = z.string().startsWith("/", "The root is an absolute path");

const place = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("local") }),
  z.strictObject({
    type: z.literal("memory"),
    root: root.optional(),
    files: z.record(z.string(), z.string()).optional(),
  }),
  z.strictObject({ type: z.literal("ssh"), host: z.string().min(1), root, args: z.array(z.string()).optional() }),
  z.strictObject({
    type: z.literal("e2b"),
    root: root.optional(),
    template: z.string().optional(),
    sandbox: z.string().optional(),
  }),
]);

const languageServer = z.strictObject({
  command: z.array(z.string()).min(1),
  languages: z.record(z.string().startsWith(".", "An extension starts with a dot"), z.string()),
  options: z.record(z.string(), z.unknown()).optional(),
});

export const reach = {
  workspace: place.describe("Where files are and commands run"),
  mounts: z.record(z.string().min(1), place).describe("Other workspaces, by the path at which file tools find them"),
  languageServers: z
    .record(z.string(), z.union([z.literal(false), languageServer]))
    .describe("More language servers, or false for a built-in one"),
  webSearch: z
    .strictObject({ provider: z.enum(["brave", "tavily", "searxng"]), url: z.url({ protocol: /^https?$/ }).optional() })
    .refine(({ provider, url }) => provider !== "searxng" || url, "searxng needs the url of its /search page")
    .describe("The provider behind the search tool"),
  privateHosts: z.array(z.string()).describe("Private names, addresses and ranges that fetch may reach"),
};
