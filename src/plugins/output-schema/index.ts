// Holds the final answer to a JSON Schema. Few providers can enforce one beside tools, so the answer is always checked here.
import { type Json, type Lane, messageOf, type Plugin, SwornError, textOf } from "../../plugin/index.ts";

const NAME = "output-schema";
const CORRECTIONS = 3;

/** The corrections already sent in this turn, counted from the record so that a crash does not reset them. */
const corrections = ({ state }: Lane): number =>
  state.context.filter((item) => item.type === "note" && item.from === NAME && item.seq > (state.turn?.seq ?? 0))
    .length;

export const outputSchema = (schema: Record<string, Json>): Plugin => ({
  name: NAME,
  async setup() {
    const { Validator } = await import("@cfworker/json-schema");
    const draft = /draft-0([47])/.exec(String(schema.$schema))?.[1] as "4" | "7" | undefined;
    const validator = new Validator(structuredClone(schema), draft ?? "2020-12", false);

    function problemWith(text: string): string | undefined {
      let answer: unknown;
      try {
        answer = JSON.parse(text);
      } catch {
        return "It is not JSON alone.";
      }
      try {
        const problems = validator.validate(answer).errors.map((found) => `${found.instanceLocation}: ${found.error}`);
        return problems.slice(0, 10).join("\n") || undefined;
      } catch (error) {
        throw new SwornError("settings", `The output schema cannot be used: ${messageOf(error).split("\n")[0]}`);
      }
    }

    const rule = `Your final answer must be JSON alone, with no code fence, valid under this schema:\n${JSON.stringify(schema)}`;
    return {
      prompt: [{ name: NAME, text: (lane) => (lane.parent ? undefined : rule) }],
      hooks: {
        route: (route, lane) => (lane.parent ? undefined : { ...route, outputSchema: schema }),
        beforeEnd(lane) {
          const problem = lane.parent ? undefined : problemWith(textOf(lane.state.turn?.reply?.parts ?? []));
          if (!problem) return undefined;
          const message = `The answer does not follow the output schema. ${problem}`;
          return corrections(lane) < CORRECTIONS
            ? { feedback: `${message}\n${rule}` }
            : { reason: "check_failed", message };
        },
      },
    };
  },
});
