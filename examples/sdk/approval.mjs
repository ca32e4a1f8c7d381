// A person approves each refund, and the record says who did.
import { userInfo } from "node:os";
import { createInterface } from "node:readline/promises";
import { createAgent, revealed, tool, z } from "sworn-harness";

const refund = tool({
  name: "refund",
  description: "Refund an order.",
  input: z.object({ order: z.string() }),
  run: ({ order }) => `Order ${order} was refunded.`,
});

const agent = createAgent({
  tools: [refund],
  permissions: { ask: ["refund"] },
  async approve(question, signal) {
    const terminal = createInterface(process.stdin, process.stderr);
    const typed = await terminal.question(`${revealed(question.text)} Allow? [y/N] `, { signal });
    terminal.close();
    return { allow: typed.trim() === "y", by: userInfo().username };
  },
});
console.log((await agent.run("Refund order 1042.")).text);
