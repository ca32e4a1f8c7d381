import { type Host, type Parts, type Plugin, SwornError, type Workspace } from "../../plugin/index.ts";
import { composite } from "./view.ts";

/** Sets each workspace's plugin up, and stands for them all. */
export async function mount(host: Host, base: Plugin, mounts: Record<string, Plugin>): Promise<Parts> {
  const all: Parts[] = [];
  const close = () => Promise.all(all.map((parts) => parts.close?.()));
  async function open(plugin: Plugin): Promise<Workspace> {
    const parts = await plugin.setup(host);
    all.push(parts);
    if (parts.provides?.workspace) return parts.provides.workspace;
    throw new SwornError("plugin", `Plugin ${plugin.name} provides no workspace, so it cannot be mounted as one.`);
  }
  try {
    const main = await open(base);
    const routes: [string, Workspace][] = [];
    for (const [path, plugin] of Object.entries(mounts)) routes.push([path, await open(plugin)]);
    return {
      provides: { workspace: composite(main, routes) },
      policy: {
        base: all[0]?.policy,
        mounts: Object.fromEntries(routes.map(([path], at) => [path, all[at + 1]?.policy])),
      },
      events: Object.assign({}, ...all.map((parts) => parts.events)),
      listeners: all.flatMap((parts) => parts.listeners ?? []),
      // A mount that cannot be reached fails only the calls that go to it.
      hooks: all[0]?.hooks,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
