// The notary reaches providers through the harness's own `model` seam, so it has the same protocols, prices and keys.
import { SwornError } from "../../core/errors.ts";
import { credentialsFrom } from "../../plugin/credentials.ts";
import {
  type Codec,
  codecFor,
  EFFORTS,
  type Host,
  type Model,
  pathsFrom,
  type Route,
  type Seams,
} from "../../plugin/index.ts";
import { Refusal } from "../../plugin/notary-api.ts";
import { models } from "../../plugins/models/index.ts";
import { termsOf } from "../../proof/notarial.ts";
import type { RouteSettings } from "./settings.ts";

type Env = Record<string, string | undefined>;
type Reach = Pick<Seams, "model" | "models">;

/** What a server that lists no models is asked for. Most such servers have one, and ignore the name. */
const UNNAMED = "default";
const MAX_REMEMBERED = 256;

export interface Upstream {
  route: Route;
  /** The route's terms as JSON, which a call must repeat. */
  terms: string;
  codec: Codec;
  model: Model;
}

/** The plugin alone: no session, and none of the operator's own settings. */
async function mountModels({ model, upstream, api, price, contextWindow }: RouteSettings, env: Env): Promise<Reach> {
  const paths = pathsFrom(env);
  const seams: Partial<Seams> = { credentials: credentialsFrom(env, paths) };
  const host: Host = {
    cwd: process.cwd(),
    env,
    paths,
    settings: { model, baseUrl: upstream, api, price, contextWindow },
    interactive: false,
    use: (seam) => seams[seam] as Seams[typeof seam],
    find: (seam) => seams[seam],
    mounted: () => [],
    session() {
      throw new SwornError("plugin", "A notary has no session.");
    },
  };
  return (await models().setup(host)).provides as Reach;
}

async function upstreamOf({ model }: Reach, choice?: string): Promise<Upstream> {
  const route = await model.route(choice, undefined);
  return { route, model, terms: JSON.stringify(termsOf(route)), codec: await codecFor(route.api) };
}

/** With this prefix, no name that a client gives can lead to another provider, and so to another key. */
const atUpstream = (name: string) => `custom/${name}`;

export class Upstreams {
  private readonly named: Upstream[] = [];
  /** The route that names no model, and so serves any. */
  private any?: { reach: Reach; url: string; asked: Map<string, Upstream> };

  /** Every route is resolved now, so that a missing key or price stops the start and not a client's call. */
  static async from(routes: RouteSettings[], env: Env, needsPrice: boolean): Promise<Upstreams> {
    const upstreams = new Upstreams();
    for (const settings of routes) {
      const { keyVariable, model } = settings;
      if (keyVariable && !env[keyVariable]) {
        throw new SwornError("settings", `${keyVariable} is not set, and a route names it as its key.`);
      }
      const reach = await mountModels(settings, keyVariable ? { ...env, SWORN_API_KEY: env[keyVariable] } : env);
      const upstream = await upstreamOf(reach, model ? undefined : atUpstream(UNNAMED));
      const name = model ?? settings.upstream;
      if (needsPrice && !upstream.route.price) {
        throw new SwornError("settings", `A budget needs a price, and ${name} has none. Give one with --price IN,OUT.`);
      }
      if (model ? upstreams.byName(upstream.route.model) : upstreams.any) {
        throw new SwornError("settings", `Two routes serve the same model: ${name}. Leave one out.`);
      }
      if (model) upstreams.named.push(upstream);
      else upstreams.any = { reach, url: upstream.route.baseUrl, asked: new Map() };
    }
    return upstreams;
  }

  private byName = (name: string) =>
    this.named.find(({ route }) => name === route.model || name === `${route.provider}/${route.model}`);

  async find(wanted: string | undefined): Promise<Upstream> {
    const named = wanted === undefined ? this.named[0] : this.byName(wanted);
    if (named) return named;
    if (!this.any) {
      const offered = this.named.map(({ route }) => route.model).join(", ");
      throw new Refusal("bad_request", `It does not serve ${wanted}. Choose one with --model: ${offered}.`);
    }
    const { reach, url, asked } = this.any;
    const name = wanted?.replace(/^custom\/(?=.)/, "") ?? onlyModel(await reach.models.servedAt(url));
    const upstream = asked.get(name) ?? (await upstreamOf(reach, atUpstream(name)));
    if (asked.size < MAX_REMEMBERED) asked.set(name, upstream);
    return upstream;
  }

  /** A provider refuses an effort that the model does not take, and only this side knows which it takes. */
  async routeFor({ model: wanted, effort }: { model?: string; effort?: string }): Promise<Route> {
    const { route, model } = await this.find(wanted);
    if (effort === undefined) return route;
    if (!EFFORTS.some((known) => known === effort))
      throw new Refusal("bad_request", `"${effort}" is not an effort. Choose one of ${EFFORTS.join(", ")}.`);
    const nearest = await model.route(`${route.provider}/${route.model}:${effort}`, route);
    return { ...route, effort: nearest.effort };
  }
}

function onlyModel(ids: string[]): string {
  if (ids.length < 2) return ids[0] || UNNAMED;
  throw new Refusal(
    "bad_request",
    `Its upstream has ${ids.length} models. Choose one with --model, such as ${ids[0]}.`,
  );
}
