import type { LazyTool, Plugin } from "../../plugin/index.ts";

export const web = (): Plugin => ({
  name: "web",
  setup(host) {
    const { privateHosts, webSearch } = host.settings;
    const tools: LazyTool[] = [
      {
        name: "fetch",
        summary: "Read a web page {url}",
        load: async () => (await import("./fetch.ts")).fetchTool(host),
      },
    ];
    if (webSearch) {
      const load = async () => (await import("./search.ts")).searchTool(host, webSearch);
      tools.push({ name: "search", summary: "Search the web {query}", load });
    }
    return { tools, policy: privateHosts && { privateHosts } };
  },
});
