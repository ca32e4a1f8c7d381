// Every fenced block has a rule that checks it, or a reason why it has none here.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { copyFileSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTasks } from "../../src/hosts/batch/tasks.ts";
import { readNotarySettings } from "../../src/hosts/notary/settings.ts";
import { primitives } from "../../src/plugin/index.ts";
import { parseJsonc } from "../../src/plugin/jsonc.ts";
import { COSIGNATURE, ED25519, formatKey } from "../../src/proof/note.ts";
import { checkSettings } from "../../src/settings/read.ts";
import { parseTrust } from "../../src/verify/index.ts";
import { install, start } from "../protocols/support.ts";
import { call, scratch } from "../support/index.ts";
import { BLOCKS, commandsIn, ROOT } from "./manual.ts";

const saved = (name: string, text: string) => scratch({ [name]: text, "services/api/a": "" }).path(name);
const publicKey = () => generateKeyPairSync("ed25519").publicKey.export({ type: "spki", format: "der" }).subarray(-32);
const jsonOf = (text: string) => parseJsonc(Buffer.from(text), "the block");

/** Runs a block as a program, with the package installed, a scripted model, and a bundle to verify. */
async function program(text: string, script: any[]) {
  const box = scratch({ "block.mjs": text, "a.txt": "hello" });
  install(box);
  const { url } = await box.model(["Done", ...script]);
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ baseUrl: url, model: "scripted" }));
  await box.agent().run("Begin.");
  await box.sworn(["export", "--out", "run.sworn"]);
  box.write("trust.jsonc", (await box.sworn(["verify", "--print-trust"])).stdout);
  const { code, stdout, stderr } = await start(box, [process.execPath, "block.mjs"]).exited;
  expect(code, stderr).toBe(0);
  return stdout;
}

/** `sworn` lines are in commands.test.ts. A script that `node` is given must exist, and the verifier is run. */
function shell(text: string) {
  const box = scratch();
  symlinkSync(join(ROOT, "spec"), box.path("spec"));
  symlinkSync(join(ROOT, "dist"), box.path("dist"));
  copyFileSync(box.path("dist/assets/sworn-verify.mjs"), box.path("sworn-verify.mjs"));
  const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const [name, first, ...rest] of commandsIn(text)) {
    if (name === "npm" && first === "run") expect(scripts).toHaveProperty([rest[0]]);
    if (name !== "node") continue;
    if (!first.endsWith("sworn-verify.mjs")) expect(existsSync(join(ROOT, first)), first).toBe(true);
    else if (rest[0].startsWith("spec/")) {
      const verify = () => execFileSync(process.execPath, [first, ...rest], { cwd: box.cwd, encoding: "utf8" });
      if (rest[0].includes("forgeries")) expect(verify).toThrow(expect.objectContaining({ status: 1 }));
      else expect(verify()).toMatch(/integrity +verified/);
    }
  }
}

/** The first whose pattern matches "PAGE LANGUAGE TEXT" applies. Text in place of a check is a reason. */
const RULES: [RegExp, string | ((text: string) => unknown)][] = [
  [/^\S+ sh /, shell],
  [/^docs\/notary.md jsonc /, (text) => readNotarySettings(saved("notary.jsonc", text), {})],
  [/^docs\/auditing.md jsonc /, (text) => parseTrust(primitives, text)],
  [
    /^docs\/witness.md jsonc /,
    (text) => {
      // Its keys are cut short, so whole ones take their places.
      const whole = (type: number) => (short: string) => formatKey(primitives, short.split("+")[0], publicKey(), type);
      const { keys, witnesses, ...rest } = jsonOf(text) as any;
      const trust = { ...rest, keys: keys.map(whole(ED25519)), witnesses: witnesses.map(whole(COSIGNATURE)) };
      parseTrust(primitives, JSON.stringify(trust));
    },
  ],
  [/^\S+ jsonc /, (text) => checkSettings(jsonOf(text), "the block")],
  [/^docs\/batch.md json /, (text) => expect(readTasks(saved("tasks.jsonl", text))).toHaveLength(2)],
  [/^\S+ json /, (text) => JSON.parse(text)],
  [
    /^README.md ts /,
    async (text) =>
      expect(await program(text, [call("stock", { item: "bolts" }), ({ result }) => result])).toBe("41\n"),
  ],
  [/^docs\/auditing.md js /, async (text) => expect(await program(text, [])).toMatch(/self-attested.*\[\]\n$/s)],
  [
    /^docs\/instructions.md markdown /,
    async (text) => {
      const box = scratch({ ".sworn/skills/any/SKILL.md": text });
      const model = await box.model(["Done"]);
      await box.run("/release 1.4");
      expect(String(model.requests[0].raw)).toContain("then tag 1.4.");
    },
  ],
  [
    /^docs\/subagents.md markdown /,
    async (text) => {
      const box = scratch({ ".sworn/agents/reviewer.md": text });
      const model = await box.model([call("agent", { type: "reviewer", task: "Review." }), "None", "Done"]);
      await box.agent({ promote: ["agent"] }).run("Go.");
      expect(String(model.requests[1].raw)).toContain("Report only faults");
    },
  ],
  [
    /^docs\/workflows.md js /,
    async (script) => {
      const box = scratch({ "src/a.ts": "" });
      await box.model([call("workflow", { script }), "A fault", ({ result }) => result]);
      expect((await box.agent({ promote: ["workflow"] }).run("Go.")).text).toContain("A fault");
    },
  ],
  [/^docs\/sdk.md js /, "test/protocols/sdk.test.ts runs it"],
  [/^docs\/python.md python /, "python/tests/test_agent.py runs it"],
  [/^docs\/plugins.md ts .*(roll|\.lock|counter\.set)/s, "test/extensions/plugins.test.ts runs it"],
  [
    /^docs\/plugins.md ts export default \{ tools: \[\] \};/,
    async (text) => {
      const forms = text.split("\n").map((line, at) => [`~/.config/sworn/plugins/form${at}.ts`, line]);
      const box = scratch(Object.fromEntries(forms));
      await box.model(["Done"]);
      expect((await box.agent().run("Go.")).reason).toBe("done");
    },
  ],
  [
    /^docs\/plugins.md ts const chunks/,
    async (text) => {
      const plugin = `export default { tools: [{ name: "copy", description: "Copy.", input: { type: "object" },
        async run(_, { workspace, signal, progress }) {\n${text}\nreturn exit.ended; } }] };`;
      const box = scratch({ "notes.md": "Noted", "package.json": "{}", "~/.config/sworn/plugins/copy.ts": plugin });
      await box.model([call("copy"), ({ result }) => result]);
      expect([(await box.agent().run("Go.")).text, box.read("out.txt")]).toEqual(["exit", "Noted"]);
    },
  ],
  [
    /^docs\/provenance.md js /,
    async (text) => {
      const plugin = `export default (host) => ({ commands: [{ name: "send", description: "Send", async run(label) {
        let sent = "kept"; const event = { labels: [label] }, send = () => { sent = "sent"; };\n${text}\nreturn sent; } }] });`;
      const box = scratch({ "~/.config/sworn/plugins/send.js": plugin });
      await box.model([]);
      const session = await box.start({
        labels: { tools: { a: ["open"], b: ["closed"] }, sinks: { telemetry: ["open"] } },
      });
      expect([await session.command("/send open"), await session.command("/send closed")]).toEqual(["sent", "kept"]);
    },
  ],
  [/^docs\/workspaces.md ts .*workspaceContract/, "one line of a test; test/reach runs that contract in the same way"],
  [/^\S+ text |^spec\/\S+ {2}/, "output, or a format with placeholders"],
];

test.each(BLOCKS.map((block) => ({ ...block, start: block.text.slice(0, 30) })))(
  "$page: $lang $start",
  async ({ page, lang, text }) => {
    const [, rule] = RULES.find(([pattern]) => pattern.test(`${page} ${lang} ${text}`)) ?? [];
    expect(rule, "No rule covers this block. Add one, or a reason.").toBeDefined();
    if (typeof rule === "function") await rule(text);
  },
);
