// Runs each check on a folder as any harness left it. This runs the model's code with no sandbox.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { passes } from "./tasks/folder.mjs";
import { tasks } from "./tasks/tasks.mjs";
import { usage } from "./usage.mjs";

const dir = process.argv[2];
if (!dir || !existsSync(join(dir, "tasks.jsonl"))) usage("Name a folder that eval/prepare.mjs made");
const passed = tasks.filter(({ id }) => passes(dir, id)).map(({ id }) => id);
console.log(`${passed.length} of ${tasks.length} passed`, ...passed);
