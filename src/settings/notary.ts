import * as z from "zod";

export const notary = {
  notary: z.string().describe("Send model calls through this notary. Its token is SWORN_NOTARY_TOKEN"),
  witnesses: z.array(z.url({ protocol: /^https?$/ })).describe("C2SP witnesses that cosign the heads log, by URL"),
};
