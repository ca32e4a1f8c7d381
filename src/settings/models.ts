import * as z from "zod";
import { EFFORTS, type Quirks } from "../plugin/index.ts";

const fields = z.record(z.string(), z.json());
const tokens = z.int().positive();
const price = z.string().describe("IN,OUT or IN,OUT,CACHE_READ,CACHE_WRITE in dollars per million tokens");

const quirks = z
  .strictObject({
    body: fields,
    thinking: z.strictObject({ on: fields, off: fields }).partial(),
    efforts: z.record(z.string(), z.string()),
    images: z.boolean(),
    nativeSchema: z.boolean(),
    cache: z.union([z.boolean(), z.literal("hour")]),
    placeholderSignature: z.string(),
    path: z.string().startsWith("/"),
    outputLimitField: z.string(),
    systemRole: z.string(),
    reasoningField: z.union([z.string(), z.literal(false)]),
    reasoningRequired: z.boolean(),
    userAfterResult: z.boolean(),
    resultName: z.boolean(),
    callIds: z.boolean(),
    unsignedReasoning: z.boolean(),
  } satisfies Record<keyof Quirks, z.ZodType>)
  .partial();

const model = z
  .strictObject({
    api: z.string(),
    contextWindow: tokens,
    maxOutput: tokens,
    price,
    efforts: z.array(z.enum(EFFORTS)).describe("The efforts that it takes"),
    quirks,
    prompt: z.string().describe("Added to its system prompt"),
    promote: z.array(z.string()).describe("Catalogue tools that it is given up front"),
  })
  .partial();

const provider = z
  .strictObject({
    baseUrl: z.string(),
    api: z.string(),
    key: z
      .string()
      .regex(
        /^[A-Z_][A-Z\d_]*$/,
        "Give the name of the variable that holds the key, such as ACME_API_KEY, not the key",
      ),
    keyHeader: z.string(),
    auth: z.enum(["aws", "google"]).describe("The cloud sign-in to use when there is no key"),
    headers: z.record(z.string(), z.string()).describe("A value of the form $NAME is read from that variable"),
    default: z.string().describe("The model that the provider's name alone stands for"),
    quirks,
    models: z.record(z.string(), model.extend({ like: z.string().describe("The catalogue's id for it").optional() })),
  })
  .partial();

export const models = {
  model: z.string().describe("provider/id:effort, or the id alone with baseUrl"),
  baseUrl: z.string().describe("Any compatible server. Its key is SWORN_API_KEY"),
  api: z.string().describe("The wire protocol of baseUrl"),
  contextWindow: tokens.describe("For a model that neither catalogue nor server describes"),
  price,
  effort: z.string().describe(`Reasoning effort: ${EFFORTS.join(", ")}`),
  outputSchema: fields.describe("A JSON Schema that the answer must follow"),
  modelTimeout: z.number().positive().max(86_400).describe("Seconds that a model may stay silent"),
  providers: z.record(z.string(), provider).describe("More endpoints, and changes to the built-in ones"),
  modelProfiles: z
    .array(model.extend({ match: z.string().describe("provider/id, with * for any text") }))
    .describe("Settings for every model that matches"),
};
