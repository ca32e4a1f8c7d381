// What the conformance suite runs: a user of the built SDK, who calls each tool and signs in when told to.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createAgent } from "../../../dist/lib/index.js";
import { scriptedModel } from "../../../dist/lib/testing.js";

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = "{}", PATH } = process.env;
const given = JSON.parse(context);
const oauth = {
  grant: scenario.includes("client-credentials") ? "client_credentials" : undefined,
  clientId: given.client_id,
  clientSecret: given.client_secret,
  privateKey: given.private_key_pem,
  clientMetadataUrl: scenario.includes("cimd") ? "https://conformance-test.local/client-metadata.json" : undefined,
};
const model = await scriptedModel(({ body, result }) => {
  const last = body.messages.at(-1);
  if (last.role === "user") return { calls: [{ name: "use", args: { tool: "mcp__s" } }] };
  const name = /^(mcp__s__[\w-]+):/m.exec(result)?.[1];
  return name ? { calls: [{ name, args: name.endsWith("add_numbers") ? { a: 2, b: 3 } : {} }] } : result;
});
const HOME = mkdtempSync(join(tmpdir(), "sworn-mcp-"));
const session = await createAgent({
  cwd: HOME,
  env: { HOME, PATH, BROWSER: fileURLToPath(new URL("browser.mjs", import.meta.url)) },
  baseUrl: model.url,
  model: "scripted",
  mcpServers: { s: JSON.parse(JSON.stringify({ url: process.argv.at(-1), oauth })) },
  plugins: [
    { name: "user", setup: () => ({ provides: { approver: { ask: async () => ({ allow: true, by: "test" }) } } }) },
  ],
}).start();
try {
  let { text } = await session.send("Use the server.");
  for (let tries = 0; tries < 3 && text.includes("sworn mcp login"); tries++) {
    await session.command("/mcp login s");
    ({ text } = await session.send("Try again."));
  }
  console.log(text);
  if (text.includes("failed")) process.exitCode = 1;
} finally {
  await session.close();
  await model.close();
  rmSync(HOME, { recursive: true });
}
