import * as z from "zod/mini";
import { tool } from "../../plugin/index.ts";

export const askTool = tool({
  name: "ask",
  description:
    "Ask the user a question and wait. Use it only for what you cannot find out. `options` suggests answers.",
  input: z.object({ question: z.string().check(z.minLength(1)), options: z.optional(z.array(z.string())) }),
  readOnly: true,
  async run({ question, options }, { lane, call }) {
    const { allow, text } = await lane.ask({ type: "input", text: question, options, call });
    if (allow && text) return `The user answered: ${text}`;
    return allow ? "The user agreed, and added nothing." : "The user did not answer. Decide, and say what you assumed.";
  },
});
