import type { Plugin, Settings } from "../plugin/index.ts";
import { workspace as localWorkspace } from "../plugins/workspace/index.ts";
import { compositeWorkspace } from "../plugins/workspace-composite/index.ts";
import { e2bWorkspace } from "../plugins/workspace-e2b/index.ts";
import { memoryWorkspace } from "../plugins/workspace-memory/index.ts";
import { sshWorkspace } from "../plugins/workspace-ssh/index.ts";

function pluginFor(place: Settings["workspace"], name?: string): Plugin {
  if (place?.type === "memory") return memoryWorkspace({ ...place, name });
  if (place?.type === "ssh") return sshWorkspace(place);
  if (place?.type === "e2b") return e2bWorkspace({ ...place, name });
  return localWorkspace();
}

export function workspaceFor({ workspace, mounts = {} }: Settings): Plugin {
  const mounted = Object.entries(mounts).map(([path, place]) => [path, pluginFor(place, path)]);
  const base = pluginFor(workspace);
  return mounted.length ? compositeWorkspace(base, Object.fromEntries(mounted)) : base;
}
