import { EFFORTS, type Host, type Route, type Session, SwornError } from "../../plugin/index.ts";
import { formatPrice } from "../../plugin/price.ts";

const nameOf = ({ provider, model }: Route) => `${provider}/${model}`;

function summary(route: Route): string {
  const price = route.price ? `${formatPrice(route.price)} per million tokens` : "price unknown";
  const facts = [route.effort && `effort ${route.effort}`, `${route.contextWindow} tokens of context`, price];
  return `${nameOf(route)} at ${new URL(route.baseUrl).host}: ${facts.filter(Boolean).join(", ")}.`;
}

export async function model(choice: string, session: Session, host: Host): Promise<string> {
  if (choice) return summary(await session.main.setModel(choice));
  const ready = ((await host.find("models")?.providers()) ?? []).filter(({ status }) => status === "ready");
  const others = ready.map((provider) => provider.default ?? `${provider.id}/ID`).join(", ");
  return `${summary(await session.main.chosenRoute())}\nChange it with /model provider/id.${others && ` Ready: ${others}.`}`;
}

export async function effort(level: string, session: Session): Promise<string> {
  const route = await session.main.chosenRoute();
  const levels = `Choose one of ${EFFORTS.join(", ")}.`;
  if (!level) return `The effort is ${route.effort ?? "the model's own"}. ${levels}`;
  if (!EFFORTS.some((known) => known === level))
    throw new SwornError("usage", `"${level}" is not an effort. ${levels}`);
  const { effort: set } = await session.main.setModel(`${nameOf(route)}:${level}`);
  if (!set) return `${nameOf(route)} has no setting for effort.`;
  return set === level ? `The effort is ${set}.` : `The effort is ${set}, the nearest that ${nameOf(route)} takes.`;
}
