// Each task has the files that it starts with, commands with the output that they must give, and a reference solution.

/** A command that prints the value of an expression, in which `m` is the module. */
const value = (file, expression) =>
  `node --input-type=module -e 'import * as m from "./${file}"; console.log(JSON.stringify(${expression}))'`;

const LOG = Array.from(
  { length: 3000 },
  (_, n) => `${n % 97 === 5 ? "ERROR" : "INFO"} job ${n}${n % 89 ? "" : " no ERROR"}\n`,
);

export const tasks = [
  {
    id: "create",
    prompt: "Create the file greeting.txt, holding only the line: good morning",
    files: { "README.md": "# Greetings\n" },
    expect: [["cat greeting.txt", "good morning"]],
    solution: "echo 'good morning' > greeting.txt",
  },
  {
    id: "move",
    prompt: "Rename the file draft.txt to final.txt.",
    files: { "draft.txt": "The ferry leaves at nine.\n" },
    expect: [["cat final.txt && test ! -e draft.txt", "The ferry leaves at nine."]],
    solution: "mv draft.txt final.txt",
  },
  {
    id: "setting",
    prompt: "In config.json, change the server's port to 9090. Leave everything else as it is.",
    files: { "config.json": '{\n  "server": { "port": 8080 },\n  "proxy": { "port": 8080 }\n}\n' },
    expect: [[`node -p 'JSON.stringify(require("./config.json"))'`, '{"server":{"port":9090},"proxy":{"port":8080}}']],
    solution: `printf '{ "server": { "port": 9090 }, "proxy": { "port": 8080 } }' > config.json`,
  },
  {
    id: "count",
    prompt: "Count the lines of app.log that start with ERROR, and write only that number to count.txt.",
    files: { "app.log": LOG.join("") },
    expect: [["cat count.txt", "31"]],
    solution: "grep -c ^ERROR app.log > count.txt",
  },
  {
    id: "range",
    prompt: "range(from, to) in range.mjs should include both ends, and does not. Fix it.",
    files: {
      "range.mjs": `export function range(from, to) {
  const all = [];
  for (let n = from; n < to; n++) all.push(n);
  return all;
}
`,
    },
    expect: [[value("range.mjs", "[m.range(2, 4), m.range(-1, -1), m.range(3, 2)]"), "[[2,3,4],[-1],[]]"]],
    solution: "sed 's/n < to/n <= to/' range.mjs > new && mv new range.mjs",
  },
  {
    id: "median",
    prompt:
      "median() in median.mjs is wrong for some lists of numbers, and changes its argument. Fix every fault in it.",
    files: { "median.mjs": "export const median = (numbers) => numbers.sort()[Math.floor(numbers.length / 2)];\n" },
    expect: [
      [value("median.mjs", "[[10, 9, 100], [4, 1, 3, 2], [-7]].map((list) => m.median(list))"), "[10,2.5,-7]"],
      [value("median.mjs", "m.median(Object.freeze([3, 1, 2]))"), "2"],
    ],
    solution: `echo 'export function median(numbers) {
      const sorted = numbers.toSorted((a, b) => a - b);
      return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
    }' > median.mjs`,
  },
  {
    id: "rename",
    prompt: "Rename the function calc to totalPrice everywhere in src. Keep no alias.",
    files: {
      "src/price.mjs": "export const calc = (items) => items.reduce((sum, { price }) => sum + price, 0);\n",
      "src/cart.mjs": 'import { calc } from "./price.mjs";\n\nexport const recalculate = (cart) => calc(cart.items);\n',
    },
    expect: [
      [value("src/price.mjs", "Object.keys(m)"), '["totalPrice"]'],
      [value("src/cart.mjs", "m.recalculate({ items: [{ price: 2 }, { price: 5 }] })"), "7"],
      ["! grep -rw calc src", ""],
    ],
    solution: String.raw`for f in src/*; do sed 's/calc\([ (]\)/totalPrice\1/' $f > new && mv new $f; done`,
  },
  {
    id: "duration",
    prompt: "Implement seconds() in duration.mjs as SPEC.md describes it.",
    files: {
      "SPEC.md":
        "`seconds(text)` turns a duration such as `1h30m` or `45s` into seconds. The units are `h`, `m` and `s`, in that order,\n" +
        "each at most once and after a whole number. Any other text, the empty one included, gives `null`.\n",
      "duration.mjs": 'export function seconds(text) {\n  throw new Error("Not written yet");\n}\n',
    },
    expect: [
      [value("duration.mjs", '["2h5s", "90m", "0s", "1h1m1s"].map((text) => m.seconds(text))'), "[7205,5400,0,3661]"],
      [value("duration.mjs", '["", "5", "1s1m", "1m1m", "1.5h"].every((text) => m.seconds(text) === null)'), "true"],
    ],
    solution: `echo 'export function seconds(text) {
      const [all, h = 0, m = 0, s = 0] = /^(?:([0-9]+)h)?(?:([0-9]+)m)?(?:([0-9]+)s)?$/.exec(text) ?? [];
      return all ? h * 3600 + m * 60 + Number(s) : null;
    }' > duration.mjs`,
  },
];
