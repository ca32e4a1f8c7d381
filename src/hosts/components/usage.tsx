import { useMemo, useState } from "preact/hooks";
import { isKind, MAIN } from "../../core/events.ts";
import { formatDollars } from "../../core/ledger.ts";
import { inputTokens } from "../../core/route.ts";
import { laneOf, type State } from "../../core/state.ts";
import { breakdown } from "../../plugin/breakdown.ts";
import { describeCost, formatCount } from "../view/index.ts";
import { Empty, Track } from "./chrome.tsx";

function seriesOf({ events, charges }: State) {
  const series = { context: [] as number[], cost: [] as number[], input: 0, cached: 0, output: 0 };
  for (const entry of events) {
    if (entry.kind !== "reply" && entry.kind !== "failure") continue;
    series.cost.push((series.cost.at(-1) ?? 0) + Number(charges.get(entry.seq) ?? 0));
    const usage = isKind(entry, "reply") || isKind(entry, "failure") ? entry.body.usage : undefined;
    if (!usage) continue;
    if (entry.lane === MAIN) series.context.push(inputTokens(usage));
    series.input += inputTokens(usage);
    series.cached += usage.cacheRead ?? 0;
    series.output += usage.output;
  }
  return series;
}

const dollars = (amount: number) => formatDollars(BigInt(Math.round(amount)));
const tokens = (count: number) => formatCount(Math.round(count));
const COST = { title: "Cost so far", type: "tool", limitName: "ceiling", format: dollars };
const CONTEXT = { title: "Context, in tokens", type: "model", limitName: "window", format: tokens };

export function Usage({ state }: { state: State }) {
  const inputs = [state, state.events.length];
  const { context, cost, input, cached, output } = useMemo(() => seriesOf(state), inputs);
  const { window, sources, tokens: total } = useMemo(() => breakdown(laneOf(state, MAIN)), inputs);
  if (!cost.length) return <Empty title="No model has been called">Cost and context are plotted call by call.</Empty>;
  const { ledger } = state;
  const figures = {
    Cost: describeCost({ ...ledger, ceiling: undefined }),
    "Tokens in": formatCount(input),
    "Read from cache": `${Math.round((100 * cached) / (input || 1))}%`,
    "Tokens out": formatCount(output),
  };
  return (
    <>
      <dl class="figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div class="plots">
        {ledger.unpriced && !ledger.spent ? (
          <p class="faint">The model has no price, so there is no cost to plot.</p>
        ) : (
          <Plot {...COST} values={cost} limit={Number(ledger.ceiling ?? 0)} />
        )}
        {context.length > 0 && <Plot {...CONTEXT} values={context} limit={window ?? 0} />}
      </div>
      <header class="section-head">
        <h2>What fills the context</h2>
        <span class="faint">
          about {formatCount(total)} of {formatCount(window ?? 0)} tokens
        </span>
      </header>
      {sources.map((source) => (
        <div key={source.name} class="source of-model">
          <span class="subject">{source.name}</span>
          <Track size={source.tokens / (sources[0]?.tokens || 1)} />
          <span class="figure">{formatCount(source.tokens)}</span>
        </div>
      ))}
    </>
  );
}

function Plot({ title, type, limitName, format, values, limit }: typeof COST & { values: number[]; limit: number }) {
  const [pointed, setPointed] = useState<number>();
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  // A limit far above the values would flatten them.
  const near = limit > 0 && limit < most * 4;
  const top = Math.max(most, near ? limit : 0) || 1;
  const y = (value: number) => 100 - (100 * value) / top;
  const steps = useMemo(() => values.map((value, at) => `V${y(value).toFixed(2)}H${at + 1}`).join(""), [values, top]);
  const at = Math.min(pointed ?? values.length, values.length - 1);
  return (
    <figure class={`plot of-${type}`}>
      <figcaption class="section-head">
        <h2>{title}</h2>
        <span class="faint">
          {format(values[at] ?? 0)} at call {at + 1}
          {limit > 0 && ` · ${limitName} ${format(limit)}`}
        </span>
      </figcaption>
      <div class="axis">
        {[1, 0.5, 0].map((share) => (
          <span key={share}>{share ? format(top * share) : 0}</span>
        ))}
      </div>
      <svg
        viewBox={`0 0 ${values.length} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title}: at most ${format(most)}`}
        onPointerLeave={() => setPointed(undefined)}
        onPointerMove={({ clientX, currentTarget }) => {
          const { left, width } = currentTarget.getBoundingClientRect();
          setPointed(Math.max(0, Math.floor(((clientX - left) / width) * values.length)));
        }}
      >
        <path class="grid" d={[0, 50, 100].map((level) => `M0 ${level}H${values.length}`).join("")} />
        <path class="area" d={`M0 100${steps}V100Z`} />
        <path class="curve" d={`M0 ${y(values[0] ?? 0)}${steps}`} />
        {near && <path class="limit" d={`M0 ${y(limit)}H${values.length}`} />}
        {pointed !== undefined && <path class="cursor" d={`M${at + 0.5} 0V100`} />}
      </svg>
    </figure>
  );
}
