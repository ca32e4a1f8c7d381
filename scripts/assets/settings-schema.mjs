// The JSON Schema of config.jsonc, for editors.
import { mkdirSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

export default async function settingsSchema(folder) {
  const { output } = await build({
    input: "src/settings/json-schema.ts",
    platform: "node",
    write: false,
    output: { format: "esm", codeSplitting: false },
  });
  const { settingsJsonSchema } = await import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/settings.schema.json`, `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`);
}
