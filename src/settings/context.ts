import * as z from "zod";

export const context = {
  autoCompact: z.boolean().describe("If false, the context is compacted only when a request would not fit"),
};
