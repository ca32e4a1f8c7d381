// Most of a test run's log names tests that passed, which tells the model no more than their number does.
import { PASSING } from "../../plugin/failures.ts";
import type { Lane, ToolOutput } from "../../plugin/index.ts";

const MANY = 20;
/** The lines at each end stay, to show how the log begins and how far the run got. */
const ENDS = 3;
/** With these, the model has chosen its lines itself. */
const CHOOSES = /\b(grep|rg|cat|sed|awk|head|tail|git)\s/;
const NOTABLE = /fail|error|warn|skip|todo/i;

export async function withoutPasses(output: ToolOutput, command: string, { session }: Lane) {
  if (CHOOSES.test(command)) return undefined;
  const lines = output.text.split("\n");
  const isPass = (line: string) => PASSING.test(line) && !NOTABLE.test(line);
  const kept = lines.filter((line, at) => at < ENDS || at >= lines.length - ENDS || !isPass(line));
  if (lines.length - kept.length < MANY) return undefined;
  // A preview already names the file that has it all.
  if (output.output) return { ...output, text: `[Lines of passing tests are left out.]\n${kept.join("\n")}` };
  const whole = await session.blobs.spill();
  await whole.write(Buffer.from(await session.mask(output.text)));
  const note = `[${lines.length - kept.length} lines of passing tests left out. The whole output is in ${whole.path} ]`;
  return { ...output, output: await whole.close(), text: `${note}\n${kept.join("\n")}` };
}
