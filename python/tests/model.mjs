// A scripted model for one test. In the script, "$result" stands for the last tool result.
import { scriptedModel } from "../../dist/lib/testing.js";

const script = JSON.parse(process.argv[2]).map((reply) => (reply === "$result" ? ({ result }) => result : reply));
console.log((await scriptedModel(script)).url);
process.stdin.resume().on("end", () => process.exit());
