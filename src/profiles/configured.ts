// What files and a profile add to a run.

import { parseDollars } from "../core/ledger.ts";
import type { Plugin } from "../plugin/index.ts";
import type { Trust } from "../plugin/trust.ts";
import { merge } from "../settings/layers.ts";
import type { Assembly, Choices } from "./assemble.ts";
import { userPlace } from "./places.ts";
import { pluginFiles } from "./project.ts";
import { type Resolution, resolveLayers } from "./resolve.ts";

/** `cap` is the budget of a project that is not trusted. As a setting, it could raise that of a resumed session. */
function projectPlugin({ trusted, notices }: Resolution, cap: bigint | undefined): Plugin {
  const trust: Trust = {
    checkScripts() {
      for (const { project } of trusted) project.checkScripts();
    },
  };
  return {
    name: "project",
    setup: () => ({
      provides: { trust },
      hooks: {
        open({ notice, state, main }) {
          for (const text of notices) notice(text);
          if (cap !== undefined && cap < (state.ledger.ceiling ?? Infinity))
            main.append({ kind: "budget", body: { ceiling: String(cap) } });
        },
      },
    }),
  };
}

export async function configured(choices: Choices): Promise<Assembly> {
  const found = await resolveLayers(choices, choices.overrides);
  const settings = merge(found.layers);
  const { budget } = settings;
  const granted = merge(found.layers.filter((layer) => !found.untrusted.includes(layer))).budget;
  const cap = budget !== undefined && granted === undefined ? parseDollars(budget) : undefined;
  if (cap !== undefined) delete settings.budget;

  const plugins = found.trusted.length || found.notices.length || cap !== undefined ? [projectPlugin(found, cap)] : [];
  const own = pluginFiles(userPlace(choices.paths).plugins);
  if (own.length || settings.addPlugins?.length || found.trusted.some(({ project }) => project.plugins.length))
    plugins.push(...(await (await import("./user-plugins.ts")).userPlugins(choices, settings, own, found.trusted)));
  return { settings, plugins };
}
