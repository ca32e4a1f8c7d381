// A tool of your own. Its arguments are checked against the schema before it runs.
import { createAgent, tool, z } from "sworn-harness";

const weather = tool({
  name: "weather",
  description: "The temperature in a city now.",
  input: z.object({ city: z.string() }),
  readOnly: true,
  run: ({ city }) => `It is 21 °C in ${city}.`,
});

for await (const update of createAgent({ tools: [weather] }).stream("Do I need a coat in Lisbon?")) {
  if (update.type === "text") process.stdout.write(update.text);
}
