import * as z from "zod";
import { labelPolicy, maxAge } from "../rules/provenance-schema.ts";

export const provenance = {
  labels: z
    .optional(labelPolicy)
    .describe("The labels of paths, tools and servers, and the sinks that may receive them"),
  maxAge: z.optional(maxAge).describe("How old an input may be, by path or URL"),
};
