import * as z from "zod";

export const models = {
  model: z.string().describe("provider/id:effort, or the id alone with baseUrl"),
  baseUrl: z.string().describe("Any compatible server. Its key is SWORN_API_KEY"),
  api: z.string().describe("The wire protocol of baseUrl"),
  contextWindow: z.int().positive().describe("For a model that neither catalogue nor server describes"),
  price: z.string().describe("IN,OUT in dollars per million tokens, for an unknown model"),
  effort: z.string().describe("Reasoning effort"),
  outputSchema: z.record(z.string(), z.json()).describe("A JSON Schema that the answer must follow"),
};
