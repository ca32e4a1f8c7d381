import type { Plugin } from "../../plugin/index.ts";
import type { Machine } from "./machine.ts";
import { LocalWorkspace } from "./view.ts";

/** A run that ends sooner than this after its first request never pays for a sandbox. */
const WARM_AFTER_MS = 150;
/** With more sessions than this in one process, there is no idle time to make a sandbox in. */
const MAX_WARMED = 8;

let sessions = 0;

export const workspace = (): Plugin => ({
  name: "workspace",
  setup(host) {
    const { sandbox = "workspace-write", allowNetwork = false, addDirs = [] } = host.settings;
    let machine: Promise<Machine> | undefined;
    let timer: NodeJS.Timeout | undefined;
    const local = LocalWorkspace.open(host, () => {
      machine ??= import("./machine.ts").then(({ Machine }) => new Machine(host));
      return machine;
    });
    sessions++;
    return {
      provides: { workspace: local },
      policy: { sandbox, allowNetwork, addDirs },
      events: { "workspace.walls": { skippable: true } },
      listeners: [
        (update) => {
          if (update.type !== "event") return;
          const { kind, lane } = update.event;
          // A command that the user runs between turns is a turn of its own.
          if (kind === "end" || (kind === "subresult" && !host.session().state.lanes.get(lane)?.turn))
            void machine?.then((started) => started.watch.endTurn());
          // The first command reports a failure.
          if (kind === "request" && sessions <= MAX_WARMED)
            timer ??= setTimeout(() => local.warm().catch(() => {}), WARM_AFTER_MS).unref();
        },
      ],
      async close() {
        sessions--;
        clearTimeout(timer);
        await (await machine)?.close();
        local.site.close();
      },
    };
  },
});
