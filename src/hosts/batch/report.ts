// The batch as one page, which has no script and fetches nothing.
import { html, raw } from "hono/html";
import { formatDollars, oneLine } from "../../plugin/index.ts";
import { ENDINGS, formatDuration } from "../view/format.ts";
import { histogram, runningTotal } from "./plots.ts";
import { isFinal, type TaskResult } from "./result.ts";

const MOST_ROWS = 2000;

const STYLE = `
:root { color-scheme: light dark; --ink: #1c2128; --dim: #59636e; --rule: #d8dee4; --mark: #2f6fdd; --good: #1a7f37; --bad: #cf222e; --open: #9a6700 }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --dim: #9aa4af; --rule: #363d46; --mark: #6ea8ff; --good: #4ac26b; --bad: #ff7b72; --open: #d9a521 } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); max-width: 1040px; margin: 32px auto; padding: 0 20px }
h1 { font-size: 24px; margin: 0 0 20px; overflow-wrap: anywhere } h2 { font-size: 18px; margin: 28px 0 8px }
dl { display: flex; flex-wrap: wrap; gap: 12px 44px; margin: 0 } dt, th, small, p { color: var(--dim) } dd { margin: 0; font-size: 26px; font-weight: 600 }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(400px, 100%), 1fr)); gap: 16px 32px; margin-top: 28px }
figure { margin: 0 } figcaption { font-weight: 600; margin-bottom: 4px }
svg text { font-size: 11px; fill: var(--dim) } rect { fill: var(--mark) } .grid { stroke: var(--rule) } .line { fill: none; stroke: var(--mark); stroke-width: 2 }
.tasks { overflow-x: auto } table { width: 100%; border-collapse: collapse } small { display: block; overflow-wrap: anywhere }
th, td { text-align: left; vertical-align: top; padding: 6px 14px 6px 0; border-bottom: 1px solid var(--rule) } th { font-weight: 500 }
.n { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap } a { color: var(--mark) }
.good { color: var(--good) } .bad { color: var(--bad) } .open { color: var(--open) }`;

export interface Summary {
  name: string;
  total: number;
  results: TaskResult[];
  spent: bigint;
  ceiling?: bigint;
}

export function tally({ total, results }: Summary) {
  const done = results.filter(({ reason }) => reason === "done").length;
  return { done, failed: results.length - done, waiting: total - results.length };
}

export function costIn({ results, spent, ceiling }: Summary): string {
  if (results.some(({ dollars }) => dollars === null)) return spent ? `over ${formatDollars(spent)}` : "cost unknown";
  return formatDollars(spent) + (ceiling === undefined ? "" : ` of ${formatDollars(ceiling)}`);
}

const dollars = (amount: number) => `$${Number(amount.toPrecision(3))}`;
const msOf = ({ started, ended }: TaskResult) => Math.max(0, Date.parse(ended) - Date.parse(started));

/** Milliseconds in the unit that suits the longest, so that an axis has round ticks. */
function inUnit(times: number[]) {
  const [size, name] = times.some((ms) => ms > 3 * 3_600_000)
    ? [3_600_000, "h"]
    : times.some((ms) => ms > 180_000)
      ? [60_000, "min"]
      : [1000, "s"];
  return { values: times.map((ms) => ms / size), format: (tick: number) => `${Number(tick.toPrecision(3))} ${name}` };
}

function plots(results: TaskResult[]): string[] {
  const first = results.reduce((least, { started }) => Math.min(least, Date.parse(started)), Infinity);
  const [ends, taken] = [inUnit(results.map(({ ended }) => Date.parse(ended) - first)), inUnit(results.map(msOf))];
  const costs = results.map((result) => result.dollars ?? 0);
  const atEnds = (amounts: number[]) => ends.values.map((time, at): [number, number] => [time, amounts[at] ?? 0]);
  const times = [
    runningTotal("Tasks ended, over time", atEnds(costs.map(() => 1)), [ends.format, String], 1),
    histogram("Tasks by time taken", taken.values, taken.format, 0.1),
  ];
  if (!costs.some((cost) => cost > 0)) return times;
  return [
    ...times,
    runningTotal("Cost of ended tasks, over time", atEnds(costs), [ends.format, dollars], 1e-6),
    histogram("Tasks by cost", costs, dollars, 1e-6),
  ];
}

function row(result: TaskResult) {
  const { id, reason, message, text, notes = [], check, steps, files, patch, bundle } = result;
  const tone = reason === "done" ? "good" : isFinal(reason) ? "bad" : "open";
  const link = (name: string, path?: string) => path && html`<a href="./${encodeURI(path)}">${name}</a>`;
  return html`<tr><td>${id}</td>
<td><b class="${tone}">${ENDINGS[reason]}</b>${[message ?? text, ...notes].map((line) => html`<small>${oneLine(line, 240)}</small>`)}</td>
<td>${check}</td><td class="n">${steps}</td><td class="n">${files}</td><td class="n">${formatDuration(msOf(result))}</td>
<td class="n">${result.dollars === null ? "unknown" : `$${result.dollars.toFixed(4)}`}</td>
<td class="n">${files ? link("patch", patch) : ""} ${link("bundle", bundle)}</td></tr>`;
}

export async function renderReport(summary: Summary): Promise<string> {
  const { name, total, results } = summary;
  const { done, failed, waiting } = tally(summary);
  const shown = results
    .toSorted((a, b) => Number(a.reason === "done") - Number(b.reason === "done"))
    .slice(0, MOST_ROWS);
  const figure = (label: string, value: string | number, tone = "") =>
    html`<div><dt>${label}</dt><dd class="${value ? tone : ""}">${value}</dd></div>`;
  const page = await html`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${name}: ${done} of ${total} done</title><style>${raw(STYLE)}</style>
<h1>${name}</h1>
<dl>${figure("Tasks", total)}${figure("Done", done, "good")}${figure("Failed", failed, "bad")}${figure("Not ended", waiting, "open")}${figure("Spent", costIn(summary))}</dl>
<div class="plots">${results.length ? raw(plots(results).join("")) : ""}</div>
<h2>Tasks, failures first</h2>
<div class="tasks"><table><tr><th>Task</th><th>Outcome</th><th>Check</th><th class="n">Steps</th><th class="n">Files</th><th class="n">Time</th><th class="n">Cost</th><th></th></tr>
${shown.map(row)}</table></div>
${shown.length < results.length ? html`<p>${results.length - shown.length} more are in results.jsonl.</p>` : ""}
<p>This page is a summary and proves nothing. To check a task: <code>sworn verify bundles/ID.sworn --trust trust.json</code></p>
</html>
`;
  return String(page);
}
