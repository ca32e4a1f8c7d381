// Performs the operations that the soak sends it, on the sessions of the folder that it runs in.
import { readdirSync } from "node:fs";
import { createAgent, SwornError } from "../../dist/lib/index.js";

const agent = createAgent(JSON.parse(process.argv[2]));
const turns = new Set();
let session = await agent.open().catch((error) => (error.code === "not_found" ? agent.start() : Promise.reject(error)));

/** Turns run on while later operations arrive. A rejection is unhandled, and so fails the soak. */
function track(turn) {
  turns.add(turn);
  turn.then((result) => {
    turns.delete(turn);
    if (result?.reason === "failed" && !/scripted fault|Nothing more/.test(result.message))
      throw new Error(result.message);
  });
}

const operations = {
  send: (n) => track(session.send(`Task ${n}`, { mode: "queue" })),
  steer: (n) => track(session.send(`Steer ${n}`)),
  resume: () => track(session.resume()),
  settle: () => Promise.all(turns),
  pause: (n) => new Promise((resolve) => setTimeout(resolve, n % 12)),
  cancel: () => session.cancel(),
  branch: (n) => session.command(`/branch ${n % session.state.events.length}`),
  compact: () => session.command("/compact"),
  undo: () => session.command("/undo"),
  redo: () => session.command("/redo"),
  model: (n) => session.main.setModel(`${["chat", "responses", "messages", "gemini"][n % 4]}/scripted`),
  async rotate() {
    await session.close();
    await Promise.all(turns);
    await new Promise((resolve) => setTimeout(resolve, 100));
    globalThis.gc();
    const held = { heap: process.memoryUsage().heapUsed, files: readdirSync("/dev/fd").length };
    session = await agent.start();
    return held;
  },
};

process.on("message", async ({ name, n }) => {
  try {
    const result = await operations[name](n);
    process.send({ held: name === "rotate" ? result : undefined });
  } catch (error) {
    // Being told no, as when branching in mid-turn, is a right outcome.
    if (!(error instanceof SwornError && ["usage", "unavailable", "not_found"].includes(error.code))) throw error;
    process.send({ refused: true });
  }
});
process.send({});
