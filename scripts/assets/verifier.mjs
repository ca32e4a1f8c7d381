// The verifier as one file that needs no install. It is not minified, so that an auditor can read what they run.
import { build } from "rolldown";
import { licenceNotices } from "../licences.mjs";

export default async function verifier(folder) {
  const { output } = await build({
    input: "src/hosts/audit/standalone.ts",
    platform: "node",
    // The default entry of jsonc-parser finds its own parts at run time.
    resolve: { mainFields: ["module", "main"] },
    transform: { target: "node20.19" },
    output: {
      file: `${folder}/sworn-verify.mjs`,
      format: "esm",
      codeSplitting: false,
      // The file travels alone, so it carries the notices of what is in it.
      postFooter: ({ moduleIds }) => `/*\n${licenceNotices(new Set(moduleIds)).replaceAll("*/", "* /")}\n*/`,
    },
  });
  return output[0].moduleIds;
}
