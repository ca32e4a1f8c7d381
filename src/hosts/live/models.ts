// The choices of /model and /effort.
import { EFFORTS, messageOf, type Session } from "../../plugin/index.ts";
import { formatPrice } from "../../plugin/price.ts";
import { choiceOf } from "../view/footer.ts";
import { formatCount } from "../view/format.ts";
import type { Choice, Outcome } from "../view/live.ts";
import { saveSetting } from "./connect.ts";
import type { LocalLive } from "./local.ts";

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

export async function keepModel(choice: string, { agent, session }: LocalLive): Promise<Outcome> {
  const text = (await session.command(`/model ${choice}`)) ?? "";
  // With `--base-url`, a model's name means nothing to a later launch.
  if (session.settings.baseUrl || session.settings.notary) return { type: "text", text };
  try {
    saveSetting(agent.paths, ["model"], choiceOf(await session.main.chosenRoute()));
    return { type: "text", text: `${text}\nIt is saved as your model setting.` };
  } catch (error) {
    return { type: "text", text: `${text}\nIt is not saved for new sessions: ${messageOf(error)}` };
  }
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
