// The thread that runs a workflow's script. A worker needs a file of its own.
import { build } from "rolldown";

export default async function workflow(folder) {
  const { output } = await build({
    input: "src/plugins/workflow/worker.ts",
    platform: "node",
    transform: { target: "node20.19" },
    output: { file: `${folder}/workflow.cjs`, format: "cjs", codeSplitting: false, comments: false },
  });
  return output[0].moduleIds;
}
