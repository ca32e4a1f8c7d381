// An agent that is not about code: it has one tool, and is told nothing of the folder's files.
import { createAgent, tool, z } from "sworn-harness";

const ORDERS = new Map([["1042", "shipped on Monday"]]);

const order = tool({
  name: "order",
  description: "Look an order up by its number.",
  input: z.object({ number: z.string() }),
  readOnly: true,
  run: ({ number }) => ORDERS.get(number) ?? "There is no such order.",
});

const agent = createAgent({
  systemPrompt: "You answer the customers of a bookshop. Be brief, and say only what the order tool tells you.",
  tools: [order],
  onlyTools: ["order"],
  without: ["instructions", "skills", "memory"],
});

const { text, session } = await agent.run("Where is order 1042?");
console.log(text);
console.log((await agent.run("Thanks. Which day was that?", { session })).text);
