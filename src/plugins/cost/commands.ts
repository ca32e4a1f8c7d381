import { chargesIn, formatCost, totalsBy } from "../../plugin/costs.ts";
import { formatDollars, type Ledger, parseDollars, type Session, SwornError } from "../../plugin/index.ts";

function standing({ spent, ceiling, ...rest }: Ledger): string {
  const total = `Spent: ${formatCost({ cost: spent, ...rest })}.`;
  if (ceiling === undefined) return `${total} There is no budget.`;
  return `${total} ${formatDollars(ceiling > spent ? ceiling - spent : 0n)} of ${formatDollars(ceiling)} is left.`;
}

export function cost({ state }: Session): string {
  const lines = [...totalsBy(chargesIn(state.events), ({ model }) => model)].map(
    ([model, spend]) =>
      `${model}: ${spend.calls} calls, ${spend.input} tokens in (${spend.cached} cached), ${spend.output} out, ${formatCost(spend)}`,
  );
  return [...lines, standing(state.ledger)].join("\n");
}

export async function budget({ state, main }: Session, amount: string): Promise<string> {
  if (!amount) return standing(state.ledger);
  const ceiling = parseDollars(amount);
  const { price, model } = await main.chosenRoute();
  if (!price) {
    throw new SwornError("settings", `A budget needs a price, and ${model} has none. Start with --price IN,OUT.`);
  }
  await main.between(async () => {
    // A request that is already out may have no output cap, so no ceiling could be promised over it.
    if ([...state.lanes.values()].some(({ pending }) => pending)) {
      throw new SwornError("usage", "A model call is under way. Set the budget when it has ended.");
    }
    if (ceiling < state.ledger.spent) {
      throw new SwornError("usage", `${formatDollars(state.ledger.spent)} is already spent. Give at least that.`);
    }
    main.append({ kind: "budget", body: { ceiling: String(ceiling) } });
  });
  return standing(state.ledger);
}
