import { type Price, SwornError } from "../core/index.ts";

/** Reads `IN,OUT` or `IN,OUT,CACHE_READ,CACHE_WRITE`, in dollars per million tokens. */
export function parsePrice(text: string): Price {
  const parts = text.split(",").map((part) => /^\$?(\d{1,6}(?:\.\d{0,6})?|\.\d{1,6})$/.exec(part.trim())?.[1]);
  const [input, output, cacheRead, cacheWrite] = parts.map((part) => Math.round(Number(part) * 1e6));
  if (input === undefined || output === undefined || parts.length > 4 || parts.includes(undefined)) {
    throw new SwornError("usage", `"${text}" is not a price. Give dollars per million tokens as IN,OUT, such as 3,15.`);
  }
  return { input, output, cacheRead, cacheWrite };
}

export const formatPrice = ({ input, output }: Price): string => `$${input / 1e6} in, $${output / 1e6} out`;
