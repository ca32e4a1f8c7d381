// The workflow as a module of its own. A worker bundles it at start with the Temporal SDK that is installed beside it,
// since the two must be of one version.
import { build } from "rolldown";

export default async function temporalWorkflow(folder) {
  await build({
    input: "src/hosts/worker/workflow.ts",
    external: [/^@temporalio\//],
    output: { file: `${folder}/temporal-workflow.js`, format: "esm" },
  });
}
