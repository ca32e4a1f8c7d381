// The threads that run a workflow's script and convert a fetched page. A worker needs a file of its own.
import { build } from "rolldown";

const THREADS = { workflow: "src/plugins/workflow/worker.ts", markdown: "src/plugins/web/markdown.ts" };

export default async function threads(folder) {
  const built = Object.entries(THREADS).map(([name, input]) =>
    build({
      input,
      platform: "node",
      transform: { target: "node20.19" },
      output: { file: `${folder}/${name}.cjs`, format: "cjs", codeSplitting: false, comments: false },
    }),
  );
  return (await Promise.all(built)).flatMap(({ output }) => output[0].moduleIds);
}
