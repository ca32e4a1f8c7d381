import type { Model, Plugin } from "../../plugin/index.ts";
import { lastNotary, notaryOf } from "../../plugin/notary.ts";
import type { Connection } from "./connection.ts";

const KINDS = ["notary.grant", "notary.receipt", "notary.outcome", "notary.statement"];

/** Takes the place of the plugin that provides the model, and sends every call to the session's notary if it has one. */
export const notary = (models: Plugin): Plugin => ({
  name: models.name,
  needs: ["credentials", "signer"],
  async setup(host) {
    const direct = await models.setup(host);
    const connect = async (url: string) => (await import("./connection.ts")).connect(host, url);
    let through: Connection | undefined;
    if (host.settings.notary !== undefined) through = await connect(host.settings.notary);
    const model = () => through?.model ?? (direct.provides?.model as Model);
    /** The notary that this run goes round, until the user has been told. */
    let bypassed: string | undefined;

    return {
      provides: {
        ...direct.provides,
        model: { route: (choice, recorded) => model().route(choice, recorded), send: (call) => model().send(call) },
      },
      events: Object.fromEntries(KINDS.map((kind) => [kind, { skippable: true }])),
      listeners: [(update) => update.type === "event" && through?.committed(update.event)],
      hooks: {
        ...direct.hooks,
        async open({ state }) {
          const url = notaryOf(host);
          if (url === undefined) bypassed = lastNotary(state);
          else through ??= await connect(url);
          await through?.resume();
        },
        // This runs before each request is built, so the grant's ceiling is in the ledger in time to bound it.
        async route(_route, { state, session }) {
          if (!state.turn && !state.context.length) return;
          await through?.prepare();
          if (!bypassed) return;
          session.notice(
            `This session had a notary, and now goes straight to ${host.settings.baseUrl}. From its first such call, ` +
              `exchanges, complete and budget are self-attested for good. To keep them, pass --notary ${bypassed}`,
          );
          bypassed = undefined;
        },
        close: () => through?.close(),
      },
    };
  },
});
