// Two kinds of plot, as SVG. Only numbers go in.
type Format = (value: number) => string;

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [460, 210, 58, 428, 12, 182];
const BINS = 20;
const MOST_POINTS = 400;

const largest = (values: number[]) => values.reduce((most, value) => Math.max(most, value), 0);

/** An axis from 0 with round ticks, which are at least `least` apart. */
function axis(most: number, least: number, from: number, to: number) {
  const rough = Math.max(most / 4, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const ticks = Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, index) => index * step);
  const end = ticks.at(-1) as number;
  return { ticks, end, at: (value: number) => Number((from + ((to - from) * value) / end).toFixed(1)) };
}
type Axis = ReturnType<typeof axis>;

function figure(title: string, [x, formatX]: [Axis, Format], [y, formatY]: [Axis, Format], marks: string): string {
  const rows = y.ticks.map(
    (tick) =>
      `<path class="grid" d="M${LEFT} ${y.at(tick)}H${RIGHT}"/><text x="${LEFT - 8}" y="${y.at(tick) + 4}" text-anchor="end">${formatY(tick)}</text>`,
  );
  const columns = x.ticks.map(
    (tick) => `<text x="${x.at(tick)}" y="${BOTTOM + 18}" text-anchor="middle">${formatX(tick)}</text>`,
  );
  const svg = `<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}">${[...rows, ...columns, marks].join("")}</svg>`;
  return `<figure><figcaption>${title}</figcaption>${svg}</figure>`;
}

/** How many values fall in each range. */
export function histogram(title: string, values: number[], format: Format, least: number): string {
  const x = axis(largest(values), least, LEFT, RIGHT);
  const counts = Array<number>(BINS).fill(0);
  for (const value of values) {
    const bin = Math.min(BINS - 1, Math.floor((value / x.end) * BINS));
    counts[bin] = (counts[bin] ?? 0) + 1;
  }
  const y = axis(largest(counts), 1, BOTTOM, TOP);
  const bars = counts.map(
    (count, bin) =>
      `<rect x="${x.at((bin * x.end) / BINS) + 1}" y="${y.at(count)}" width="${(RIGHT - LEFT) / BINS - 2}" height="${BOTTOM - y.at(count)}"><title>${count}</title></rect>`,
  );
  return figure(title, [x, format], [y, String], bars.join(""));
}

/** The running total of amounts, each at its time. */
export function runningTotal(
  title: string,
  amounts: [time: number, amount: number][],
  [formatTime, format]: [Format, Format],
  least: number,
): string {
  let total = 0;
  const points = amounts
    .toSorted(([a], [b]) => a - b)
    .map(([time, amount]) => {
      total += amount;
      return [time, total] as const;
    });
  const [x, y] = [axis(points.at(-1)?.[0] ?? 0, 0.1, LEFT, RIGHT), axis(total, least, BOTTOM, TOP)];
  const every = Math.ceil(points.length / MOST_POINTS);
  const shown = points.filter((_, index) => (points.length - 1 - index) % every === 0);
  const steps = shown.map(([time, sum]) => `H${x.at(time)}V${y.at(sum)}`).join("");
  return figure(title, [x, formatTime], [y, format], `<path class="line" d="M${LEFT} ${BOTTOM}${steps}"/>`);
}
