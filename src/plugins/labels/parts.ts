import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type {} from "../../plugin/changes.ts";
import { decodeText } from "../../plugin/front-matter.ts";
import { type Host, type Parts, SwornError } from "../../plugin/index.ts";
import type { LabelPolicy } from "../../rules/flows.ts";
import { Guard } from "./guard.ts";
import { Places } from "./places.ts";
import { Registry } from "./registry.ts";
import { Sinks } from "./sinks.ts";
import { Writes } from "./writes.ts";

export function partsFor(host: Host, policy: LabelPolicy): Parts {
  const registry = new Registry(host);
  const places = new Places(policy, registry, host.cwd);
  const sinks = new Sinks(host, policy, registry);
  const writes = new Writes(host, registry);
  const guard = new Guard(host, policy, places, sinks, writes);
  const paths = Object.entries(policy.paths ?? {}).map(([path, labels]) => `${path} (${labels.join(", ")})`);
  const advice =
    `Labelled paths: ${paths.join("; ")}. Commands and searches cannot see them until you name one in a call. ` +
    "That labels this conversation and all that it writes, and limits where it may go. Leave them alone unless needed.";

  return {
    policy: { ...policy },
    events: { "labels.release": { skippable: true } },
    provides: { flows: sinks, hidden: { paths: () => places.hiddenFrom([], host.cwd) } },
    prompt: paths.length ? [{ name: "labels", text: advice }] : [],
    policies: [
      (action, lane) => (action.type === "call" ? guard.call(action, lane) : guard.request(action.route, lane)),
    ],
    listeners: [(update) => update.type === "event" && guard.see(update.event)],
    hooks: {
      open: (session) => writes.catchUp(session.main, []),
      afterTool: (output, call, lane) => guard.after(output, call, lane),
      close: (session) => writes.closeAll(session.main),
    },
    close: () => guard.close(),
    commands: [
      {
        name: "labels",
        description: "Show this conversation's labels, and the files that took some",
        run: (_, { main }) =>
          [
            `This conversation holds ${main.state.labels.join(", ") || "no labels"}.`,
            ...[...registry.files()].flatMap(([path, labels]) =>
              path.startsWith(`${host.cwd}/`) ? `${path.slice(host.cwd.length + 1)}: ${labels.join(", ")}` : [],
            ),
          ].join("\n"),
      },
      {
        name: "release",
        usage: "FILE",
        description: "Record a release that an approver signed",
        run(file) {
          if (!file) throw new SwornError("usage", "Name the file that sworn release --out wrote.");
          return sinks.release(decodeText(readFileSync(resolve(host.cwd, file))));
        },
      },
    ],
  };
}
