// Keeps a lane's route, system prompt and tools recorded and current, and disturbs the provider's cache the least.
import { SwornError } from "../core/errors.ts";
import type { Section, Setup } from "../core/events.ts";
import type { Route } from "../core/route.ts";
import type { LiveLane } from "./lane.ts";
import { blame } from "./mount.ts";
import { newSalt } from "./recorder.ts";

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export function requirePrice(lane: LiveLane, route: Route): Route {
  if (route.price || lane.session.state.ledger.ceiling === undefined) return route;
  const cause = `A budget needs a price, and ${route.model} has none.`;
  throw new SwornError("settings", `${cause} Give one with --price IN,OUT, in dollars per million tokens.`);
}

export async function recordRoute(lane: LiveLane): Promise<Route> {
  let route = await lane.chosenRoute();
  for (const hook of lane.session.mounts.hooks("route")) route = (await hook.run(route, lane)) ?? route;
  if (!same(requirePrice(lane, route), lane.state.route)) lane.append({ kind: "route", body: route });
  return lane.state.route as Route;
}

/** Call it at the start of a turn and after a rewrite. In between, a change would only break the cache. */
export async function recordSetup(lane: LiveLane, route: Route): Promise<void> {
  const setup = await describe(lane, route);
  const { salt, told, setup: recorded } = lane.state;
  const isTold = same(setup.sections, told);
  if (!salt || !same(setup.tools, recorded?.body.tools)) {
    if (!isTold || !same(setup, recorded?.body)) lane.append({ kind: "setup", body: setup });
    lane.append({ kind: "span", body: { salt: newSalt() } });
  } else if (!isTold) {
    lane.append({
      kind: "note",
      body: { from: "setup", text: changes(told, setup.sections), sections: setup.sections },
    });
  }
}

async function describe(lane: LiveLane, route: Route): Promise<Setup> {
  const { mounts, settings } = lane.session;
  const { tools, catalogue } = await lane.toolbox.describe([...(settings.promote ?? []), ...(route.promote ?? [])]);
  const sections: Section[] = [];
  const add = (name: string, text: unknown) => typeof text === "string" && text.trim() && sections.push({ name, text });
  for (const { name: plugin, prompt = [] } of mounts.list) {
    for (const { name, text } of prompt) {
      try {
        add(name, typeof text === "string" ? text : await text(lane));
      } catch (cause) {
        throw blame(plugin, `its prompt section ${name}`, cause);
      }
    }
  }
  sections.push(...catalogue);
  add("model", route.prompt);
  add("appended", settings.appendSystemPrompt);
  add("agent", lane.options?.prompt);
  return { sections, tools };
}

function changes(before: Section[], after: Section[]): string {
  const changed = after.filter((section) => !before.some((old) => same(old, section)));
  const gone = before.filter((old) => !after.some(({ name }) => name === old.name));
  return [
    "The system prompt has changed.",
    ...changed.map(({ name, text }) => `Its part "${name}" is now:\n${text}`),
    ...gone.map(({ name }) => `Its part "${name}" no longer applies.`),
  ].join("\n\n");
}
