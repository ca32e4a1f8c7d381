import * as z from "zod";

const variable = z.string().regex(/^[A-Za-z_]\w*$/, "Give the name of a variable, and not its value");
const address = z
  .url({ protocol: /^https?$/, error: "Give an http or https address" })
  .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), "Leave the password out of the address");
const description = z.string().min(1).describe("One line, for the model to choose it by");

const acpAgent = z.strictObject({
  description,
  command: z.array(z.string()).min(1).describe("The program that speaks ACP, and its arguments"),
  keys: z.array(variable).describe("Secret variables that it is given").optional(),
  write: z.array(z.string()).describe("Folders outside the project that it must write, such as its own").optional(),
  network: z.boolean().describe("If false, it runs without the network").optional(),
  approve: z.boolean().describe("Say yes to whatever it asks to do. The sandbox still holds").optional(),
});

const a2aAgent = z.strictObject({
  description,
  url: address.describe("The address under which its A2A card is served"),
  key: variable.describe("The variable that holds its bearer token").optional(),
});

export const protocols = {
  outsideAgents: z
    .record(
      z.string().regex(/^[\w-]{1,64}$/),
      z.union([acpAgent, a2aAgent], "Give a description, and either a command (a list of words) or a url"),
    )
    .describe("Other ACP and A2A agents that can be subagents"),
  telemetry: z
    .strictObject({
      endpoint: address.describe("An OTLP/HTTP collector, such as http://localhost:4318"),
      headerKeys: z
        .record(z.string(), variable)
        .describe("Headers, each with the variable that holds its value")
        .optional(),
      service: z.string().describe("The service's name").optional(),
      content: z.boolean().describe("Send messages, replies, arguments and results too").optional(),
    })
    .describe("Where to send OpenTelemetry spans. None are made without it"),
};
