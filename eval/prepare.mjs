// Writes the tasks to a new folder, for sworn batch.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { prepare } from "./tasks/folder.mjs";

const dir = process.argv[2];
if (!dir || existsSync(dir)) {
  console.error("Name a folder that does not exist yet: node eval/prepare.mjs DIR");
  process.exit(2);
}
prepare(dir);
console.log(`Now run: sworn batch ${join(dir, "tasks.jsonl")} --model PROVIDER/ID`);
