import type { Plugin } from "../../plugin/index.ts";
import type { Pool } from "./pool.ts";

export const lsp = (): Plugin => ({
  name: "lsp",
  setup(host) {
    const workspace = host.find("workspace");
    if (!workspace || workspace.traits?.commands === "none") return {};
    let loaded: Promise<Pool> | undefined;
    const pool = () => {
      loaded ??= import("./pool.ts").then(({ Pool }) => new Pool(host));
      return loaded;
    };
    const load = async () => (await import("./tool.ts")).lspTool(await pool());
    return {
      tools: [{ name: "lsp", summary: "Definitions, references, symbols, type errors", load }],
      hooks: {
        async afterTool(output, { tool, access }, lane) {
          if (tool.readOnly) return;
          const [path] = tool.name === "edit" || tool.name === "write" ? (access.write ?? []) : [];
          if (!path) return void (await loaded)?.filesMayHaveChanged();
          if ((output.status ?? "ok") !== "ok") return;
          const problems = await (await pool()).afterEdit(path, lane);
          if (problems) return { ...output, text: `${output.text}\n${problems}` };
        },
      },
      close: async () => (await loaded)?.close(),
    };
  },
});
