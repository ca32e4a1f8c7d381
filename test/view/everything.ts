// A project with a user's plugin and an MCP server, and a model that uses each kind of tool. Both interfaces are driven on it.
import { fileURLToPath } from "node:url";
import { cast } from "../delegation/support.ts";
import { bash, call, scratch } from "../support/index.ts";

const SERVER = fileURLToPath(new URL("../extensions/server.mjs", import.meta.url));
const PLUGIN = `import { tool, z } from "sworn-harness";
const roll = tool({
  name: "roll",
  description: "Roll a die.",
  input: z.object({ sides: z.int() }),
  readOnly: true,
  run: ({ sides }) => ({ text: "for the model", details: { sides } }),
  display: ({ details }) => "A die of **" + details.sides + "** sides",
});
export default { tools: [roll] };
`;
const untilFile = (name: string) => `until [ -e ${name} ]; do sleep 0.05; done`;
const use = (name: string, args: object) => call("use", { tool: name, args });

/** Each script is started by a message with its "@name" in it. */
const SCRIPTS = {
  tools: [use("roll", { sides: 20 }), use("mcp__s__echo", { word: "hello" }), "Both answered."],
  flow: [
    use("workflow", { script: `await tools.read({ path: "a.txt" });\nreturn agent("Count them @count");` }),
    "The workflow is over.",
  ],
  count: [bash(untilFile("counted")), "There are three."],
  job: [call("bash", { command: `${untilFile("built")}; echo built-ok`, background: true }), "It builds.", "It built."],
  later: [use("schedule", { action: "add", when: "in 2h", prompt: "Run the slow tests" }), "It is scheduled."],
  plan: ["The plan: write b.txt.", call("write", { path: "b.txt", content: "b\n" }), "It is written."],
  send: [use("agent", { task: "Find the fault @scout", background: true }), "A scout is out.", "The scout is back."],
  scout: [bash(`echo searching; ${untilFile("searched")}`)],
  turn: [bash(`echo turning; ${untilFile("never")}`)],
};

export async function everything() {
  const mcpServers = { s: { command: process.execPath, args: [SERVER] } };
  const box = scratch({
    "a.txt": "a\n",
    "~/.config/sworn/plugins/dice.ts": PLUGIN,
    "~/.config/sworn/mcp.json": JSON.stringify({ mcpServers }),
  });
  box.commit();
  return { box, script: cast(SCRIPTS) };
}
