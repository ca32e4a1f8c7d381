import * as z from "zod";

export const notary = {
  notary: z.string().describe("Send model calls through this notary. Its token is SWORN_NOTARY_TOKEN"),
};
