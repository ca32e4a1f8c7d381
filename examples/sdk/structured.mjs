// An answer that a program can use. One that does not fit the schema is sent back to the model.
import { createAgent, z } from "sworn-harness";

const review = z.object({ risk: z.enum(["low", "high"]), reasons: z.array(z.string()) });

const { output } = await createAgent({ profile: "readonly" }).run("Review the last commit.", { output: review });
console.log(`${output.risk} risk: ${output.reasons.join("; ")}`);
