// Writes the tasks to a new folder, for sworn batch.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { prepare } from "./tasks/folder.mjs";
import { usage } from "./usage.mjs";

const dir = process.argv[2];
if (!dir || existsSync(dir)) usage("Name a folder that does not exist yet: node eval/prepare.mjs DIR");
prepare(dir);
console.log(`Now run: sworn batch ${join(dir, "tasks.jsonl")} --model PROVIDER/ID`);
