// A small project with a failing test, and a model that fixes it.
import { bash, call } from "../../support/index.ts";

export const FILES = {
  "src/total.js": `export function total(items, discount = 0) {
  let sum = 0;
  for (let i = 1; i < items.length; i++) {
    sum += items[i].price * items[i].count;
  }
  return Math.round(sum * (1 - discount));
}
`,
  "check.js": `import { total } from "./src/total.js";
const got = total([{ price: 250, count: 2 }, { price: 100, count: 1 }]);
console.log(got === 600 ? "ok: total adds every line" : \`not ok: expected 600, got \${got}\`);
process.exitCode = got === 600 ? 0 : 1;
`,
  "package.json": '{ "type": "module" }\n',
};

export const TASK = "The cart total is too low. Find out why and fix it.";

export const FIX = [
  { reasoning: "Run the check first, to see how far off the total is.", ...bash("node check.js") },
  call("read", { path: "src/total.js" }),
  call("edit", { path: "src/total.js", old: "let i = 1;", new: "let i = 0;" }),
  bash("node check.js"),
  {
    text: "The loop in `total` began at index **1**, so the first line of every cart was left out. It now begins at 0, and the check passes.",
  },
].map((reply, step) => ({
  ...reply,
  delayMs: 60 + 30 * step,
  usage: { input: 900, cacheRead: step * 700, output: 90 },
}));
