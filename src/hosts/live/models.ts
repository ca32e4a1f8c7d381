// /model and /effort with no argument: the choices.
import { EFFORTS, type Session } from "../../plugin/index.ts";
import { formatPrice } from "../../plugin/price.ts";
import { formatCount } from "../view/format.ts";
import type { Choice, Outcome } from "../view/live.ts";

/** For a model that nothing describes. */
const USUAL_EFFORTS = ["off", "low", "medium", "high"];

export async function pickModel(session: Session): Promise<Outcome> {
  const route = await session.main.chosenRoute().catch(() => undefined);
  const models = (await session.find("models")?.list()) ?? [];
  const choices: Choice[] = models.map(({ choice, contextWindow, price }) => ({
    label: choice,
    detail: [contextWindow && formatCount(contextWindow), price && formatPrice(price)].filter(Boolean).join(" · "),
    line: `/model ${choice}`,
    current: choice === `${route?.provider}/${route?.model}`,
  }));
  if (!choices.length && !route) return { type: "setup" };
  return {
    type: "pick",
    title: "Model",
    choices: [...choices, { label: "Add a provider or a server…", line: "/login" }],
  };
}

export async function pickEffort(session: Session): Promise<Outcome> {
  const { provider, model, effort } = await session.main.chosenRoute();
  const known = await session
    .find("models")
    ?.list({ provider })
    .catch(() => []);
  const taken = known?.find(({ choice }) => choice === `${provider}/${model}`)?.efforts ?? USUAL_EFFORTS;
  const levels = EFFORTS.filter((level) => taken.includes(level));
  if (!levels.length) return { type: "text", text: `${provider}/${model} has no setting for effort.` };
  const choices = levels.map((level) => ({ label: level, line: `/effort ${level}`, current: level === effort }));
  return { type: "pick", title: "Reasoning effort", choices };
}
