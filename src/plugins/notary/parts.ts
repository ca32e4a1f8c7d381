import { EFFORTS, type Host, messageOf, type Parts, type Route } from "../../plugin/index.ts";
import { NotaryClient } from "../../plugin/notary-api.ts";
import { Grants } from "./grants.ts";
import { send } from "./send.ts";

const KINDS = ["notary.grant", "notary.receipt", "notary.outcome", "notary.statement"];
const WITH_EFFORT = new RegExp(`^(.*?)(?::(${EFFORTS.join("|")}))?$`, "s");

export function notaryParts(host: Host): Parts {
  const { settings } = host;
  const client = new NotaryClient(String(settings.notary), host.use("credentials"));
  const grants = new Grants(host, client);

  /** Where a call goes and what it costs are the notary's to say. What is asked of the model is the user's. */
  async function route(choice: string | undefined, recorded: Route | undefined): Promise<Route> {
    const [, model, effort] = WITH_EFFORT.exec(choice ?? settings.model ?? "") ?? [];
    const offered = await client.ask<Route>("route", { model: model || recorded?.model });
    return {
      ...offered,
      contextWindow: Math.min(offered.contextWindow, settings.contextWindow ?? Infinity),
      effort: effort ?? settings.effort ?? (model ? undefined : recorded?.effort) ?? offered.effort,
      outputSchema: settings.outputSchema,
    };
  }

  const orNotice = (job: Promise<unknown>, what: string) =>
    job.then(
      () => {},
      (error) => host.session().notice(`${what} ${messageOf(error)}`),
    );

  return {
    provides: { model: { route, send: (call) => send(client, grants, call) } },
    events: Object.fromEntries(KINDS.map((kind) => [kind, { skippable: true }])),
    listeners: [(update) => update.type === "event" && grants.committed(update.event)],
    hooks: {
      open: () => orNotice(grants.resume(), "Receipts from the last run are still missing."),
      // This runs before each request is built, so the grant's ceiling is in the ledger in time to bound it.
      async route(_route, { state }) {
        if (state.turn || state.context.length) await grants.prepare();
      },
      close: ({ id }) =>
        orNotice(
          grants.close(),
          `The grant is still open. To close it later: sworn run --session ${id} --notary URL\n`,
        ),
    },
  };
}
