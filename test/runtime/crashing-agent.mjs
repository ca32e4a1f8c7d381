// Runs or resumes a task, and dies by SIGKILL at the boundary that CRASH_AT numbers.
import { appendFileSync } from "node:fs";
import { createAgent, tool, z } from "../../dist/lib/index.js";

const [baseUrl, crashAt] = process.argv.slice(2);
let passed = 0;
const isDue = () => ++passed === Number(crashAt);
const die = () => process.kill(process.pid, "SIGKILL");
const boundary = () => isDue() && die();

const around =
  (run) =>
  async (...args) => {
    boundary();
    const result = await run(...args);
    boundary();
    return result;
  };

function watched(log) {
  const append = log.append.bind(log);
  log.append = around(async (bytes, length) => {
    if (isDue()) await append(bytes.subarray(0, bytes.length - 40), length).then(die);
    await append(bytes, length);
  });
  log.replace = around(log.replace.bind(log));
  return log;
}

const crashes = {
  name: "crashes",
  setup({ use }) {
    const [store, model] = [use("store"), use("model")];
    const { create, open } = store;
    store.create = async (...args) => watched(await create(...args));
    store.open = (id) => open(id).then((opened) => ({ ...opened, log: watched(opened.log) }));
    model.send = around(model.send);
    return {};
  },
};

const effect = (name, more) =>
  tool({
    name,
    description: "Has an effect.",
    input: z.object({ what: z.string() }),
    run: around(
      ({ what }, { idempotencyKey }) => appendFileSync("effects", `${what} ${idempotencyKey}\n`) ?? `did ${what}`,
    ),
    ...more,
  });

const agent = createAgent({
  baseUrl,
  model: "scripted",
  plugins: [crashes],
  tools: [effect("pay"), effect("put", { repeatable: true })],
});
const session = await agent
  .open()
  .catch((error) => (error.code === "not_found" ? agent.start() : Promise.reject(error)));
const isNew = !session.state.events.some(({ kind }) => kind === "message");
await (isNew ? session.send("TASK") : session.resume());
await session.close();
