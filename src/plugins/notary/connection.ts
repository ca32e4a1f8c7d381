import { EFFORTS, type Entry, type Host, type ModelCall, messageOf, type Route } from "../../plugin/index.ts";
import { NotaryClient } from "../../plugin/notary-api.ts";
import { Grants } from "./grants.ts";
import { send } from "./send.ts";

const WITH_EFFORT = new RegExp(`^(.*?)(?::(${EFFORTS.join("|")}))?$`, "s");

export type Connection = ReturnType<typeof connect>;

export function connect(host: Host, url: string) {
  const { settings } = host;
  const client = new NotaryClient(url, host.use("credentials"));
  const grants = new Grants(host, client);

  /** Where a call goes and what it costs are the notary's to say. What is asked of the model is the user's. */
  async function route(choice: string | undefined, recorded: Route | undefined): Promise<Route> {
    const [, model, suffix] = WITH_EFFORT.exec(choice ?? settings.model ?? "") ?? [];
    const isSame = !model || model === recorded?.model || model === `${recorded?.provider}/${recorded?.model}`;
    const before = isSame ? recorded?.effort : undefined;
    // The same order as with no notary.
    const effort = choice === undefined ? (settings.effort ?? suffix ?? before) : (suffix ?? before ?? settings.effort);
    const offered = await client.ask<Route>("route", { model: model || recorded?.model, effort });
    return {
      ...offered,
      contextWindow: Math.min(offered.contextWindow, settings.contextWindow ?? Infinity),
      outputSchema: settings.outputSchema,
    };
  }

  const orNotice = (job: Promise<unknown>, what: string) =>
    job.then(
      () => {},
      (error) => host.session().notice(`${what} ${messageOf(error)}`),
    );

  return {
    model: { route, send: (call: ModelCall) => send(client, grants, call) },
    committed: (event: Entry) => grants.committed(event),
    prepare: () => grants.prepare(),
    resume: () => orNotice(grants.resume(), "Receipts from the last run are still missing."),
    close: () =>
      orNotice(
        grants.close(),
        `The grant is still open. To close it later: sworn run --session ${host.session().id} --notary ${url}\n`,
      ),
  };
}
