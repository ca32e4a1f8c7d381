// Milliseconds for the commands that read the past: in a long session, and in a folder with many sessions. Build first.
//   node bench/history.mjs [EVENTS] [SESSIONS]
// The real runtime writes each session. Nothing is compacted, so a resumed session sends all of its history.
import { join } from "node:path";
import { createAgent, tool, z } from "../dist/lib/index.js";
import { projectKey } from "../dist/lib/plugin.js";
import { scriptedModel } from "../dist/lib/testing.js";
import { combine, compare, median, newPlace, put, sworn } from "./support/command.mjs";

const [EVENTS = 10_000, SESSIONS = 500] = process.argv.slice(2).map(Number);
const [STEPS_PER_TURN, CALLS_PER_STEP, AT_ONCE] = [50, 4, 20];
const look = tool({
  name: "look",
  description: "Looks at one part.",
  input: z.object({ part: z.number() }),
  readOnly: true,
  run: ({ part }) => `Part ${part}: ${"a line of output\n".repeat(20)}`,
});

/** Writes each record at its end, since a sync for every step would take far longer than the measure. */
function unsyncedStore({ cwd, paths }) {
  async function create(id) {
    const base = join(paths.data, "sessions", projectKey(cwd), id);
    const commits = [];
    return {
      blobs: { outputDir: join(base, "output") },
      append: async (bytes) => void commits.push(bytes),
      close: async () => put(`${base}.jsonl`, Buffer.concat(commits)),
    };
  }
  return { provides: { store: { create } } };
}

function agentIn(place, stepsPerTurn) {
  const route = { provider: "bench", model: "m", api: "chat", baseUrl: "", contextWindow: 1e9, quirks: {} };
  let step = 0;
  async function send({ seq }) {
    const call = (_, n) => ({ type: "call", name: "look", args: `{"part":${seq + n}}`, id: `call_${seq}_${n}` });
    const calls = Array.from({ length: ++step % stepsPerTurn ? CALLS_PER_STEP : 0 }, call);
    const parts = [{ type: "text", text: `This is step ${step}.` }, ...calls];
    return [{ kind: "reply", body: { parts, stop: "end", usage: { input: 100, output: 30 } } }];
  }
  const models = () => ({ provides: { model: { route: async () => route, send } } });
  const plugins = [
    { name: "models", setup: models },
    { name: "store", setup: unsyncedStore },
  ];
  return createAgent({ ...place, plugins, tools: [look] });
}

/** Goes on with the latest session, for a turn that writes a file. */
async function resume(place) {
  const write = { calls: [{ name: "write", args: { path: "note.txt", content: `${Date.now()}` } }] };
  let asked;
  const model = await scriptedModel(() => {
    if (asked) return "Done.";
    asked = performance.now();
    return write;
  });
  const flags = ["--base-url", model.url, "--model", "scripted", "--context-window", "1000000000"];
  const cost = await sworn(place, "run", "--continue", ...flags, "Note the heron.").finally(model.close);
  return { "--continue, to the first request": { ms: asked - cost.began }, "--continue, a turn that writes": cost };
}

await compare("Events in the session", EVENTS, async (events) => {
  const place = newPlace();
  const session = await agentIn(place, STEPS_PER_TURN).start();
  while (session.state.events.length < events) await session.send("Go on.");
  await session.close();
  return {
    "--continue, with no seal as after a crash": (await resume(place))["--continue, a turn that writes"],
    ...(await resume(place)),
    undo: await sworn(place, "undo"),
    verify: await sworn(place, "verify"),
    export: await sworn(place, "export", "--out", join(place.env.HOME, "out.sworn")),
    sessions: await sworn(place, "sessions"),
    "sessions --search": await sworn(place, "sessions", "--search", "heron"),
  };
});

await compare("Sessions in the folder", SESSIONS, async (sessions) => {
  const place = newPlace();
  const agent = agentIn(place, 1);
  for (let made = 0; made < sessions; made += AT_ONCE)
    await Promise.all(Array.from({ length: AT_ONCE }, (_, n) => agent.run(`Task ${made + n}.`)));
  const thrice = async (...args) =>
    combine([await sworn(place, ...args), await sworn(place, ...args), await sworn(place, ...args)], median);
  return {
    ...(await resume(place)),
    sessions: await thrice("sessions"),
    "sessions --search": await thrice("sessions", "--search", "heron"),
    cost: await thrice("cost"),
    verify: await thrice("verify"),
  };
});
