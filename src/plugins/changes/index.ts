import { existsSync } from "node:fs";
import { join } from "node:path";
import type {} from "../../plugin/changes.ts";
import { type Plugin, projectKey } from "../../plugin/index.ts";
import type { Tracker } from "./tracker.ts";

/** Work in the background starts only once the model or the user has been waited for this long, when there is time to spare. */
const SPARE_AFTER_MS = 200;

export const changes = (): Plugin => ({
  name: "changes",
  setup(host) {
    const folder = () => join(host.paths.cache, "snapshots", projectKey(host.use("workspace").root));
    let loaded: Promise<Tracker> | undefined;
    let timer: NodeJS.Timeout | undefined;
    const tracker = () => {
      loaded ??= import("./tracker.ts").then(({ Tracker }) => Tracker.open(host, folder()));
      loaded.catch(() => {
        loaded = undefined;
      });
      return loaded;
    };
    const history = async () => new (await import("./history.ts")).History(host.session().main, await tracker());
    const undo = async () => (await history()).undo();
    const redo = async () => (await history()).redo();

    return {
      provides: { changes: { undo, redo, rewind: async (seq) => (await history()).rewind(seq) } },
      events: { "changes.files": { skippable: true }, "changes.restore": { skippable: true } },
      commands: [
        {
          name: "diff",
          usage: "[all]",
          description: "Show what the last turn changed, or the whole session",
          run: async (args) => (await history()).diff(args),
        },
        { name: "undo", description: "Take back the last turn's file changes", run: async () => (await undo()).text },
        { name: "redo", description: "Bring back the changes last undone", run: async () => (await redo()).text },
      ],
      listeners: [
        (update) => {
          if (update.type !== "event") return;
          const { kind } = update.event;
          const waits = kind === "request" || kind === "question";
          if (waits || kind === "reply" || kind === "failure" || kind === "answer") clearTimeout(timer);
          if (!waits || !host.find("workspace")) return;
          // The first call that needs the snapshot reports a failure.
          const work = () => tracker().then((ready) => ready.meanwhile());
          timer = setTimeout(() => work().catch(() => {}), SPARE_AFTER_MS).unref();
        },
      ],
      hooks: {
        async open({ id, head, state: { byKind }, notice }) {
          const restore = byKind["changes.restore"]?.at(-1);
          if (restore && restore.seq > (byKind["changes.files"]?.at(-1)?.seq ?? -1))
            notice(
              `The last ${restore.body.action} was cut short, and may have left files behind. Run it again to finish.`,
            );
          if (head && host.find("workspace") && existsSync(join(folder(), `${id}.open`)))
            await (await tracker()).recover();
        },
        async beforeRun(call, lane) {
          if (!call.tool.readOnly && host.find("workspace")) await (await tracker()).beforeCall(call, lane);
        },
        async afterTool(output, call) {
          if (!call.tool.readOnly) await (await loaded)?.afterCall(output, call);
        },
        end: async (_, lane) => (await loaded)?.endTurn(lane),
        async close() {
          clearTimeout(timer);
          await (await loaded)?.close();
        },
      },
    };
  },
});
