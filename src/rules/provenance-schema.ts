// The settings and the auditor's trust file write these policies in the same way.
import * as z from "zod/mini";

export const textThat = (fits: (text: string) => boolean, advice: string) => z.string().check(z.refine(fits, advice));
const text = (pattern: RegExp, advice: string) => textThat((value) => pattern.test(value), advice);

/** A key that is refused is named, which the key schema of a record would not do. */
const keyed = <T extends z.ZodMiniType>(value: T, pattern: RegExp, advice: string) =>
  z.record(z.string(), value).check((context) => {
    for (const key of Object.keys(context.value).filter((key) => !pattern.test(key)))
      context.issues.push({ code: "custom", input: key, path: [key], message: advice });
  });

const labels = z.array(text(/^[A-Za-z][\w.:/@-]{0,127}$/, "must be a letter, then letters, digits and _.:/@-"));
// The bound on wildcards keeps a pattern from a record from making the verifier slow.
const PATH = /^(?![~!\s])(?!(?:[^*{]*(?:\*+(?!\*)|\{)){5})[^\\()]{1,500}(?<!\s)$/;
const PATH_ADVICE =
  "must be a path or glob, from the project or from /, with up to 4 of *, ** and {}, and no ~, !, backslash or parenthesis";
const SINK = /^((model:(\*|https?:\/\/).*)|(network|mcp|agent)(:.+)?|model|subagent|notary|export|telemetry|a2a|\*)$/;

export const labelPolicy = z.partial(
  z.strictObject({
    paths: keyed(labels, PATH, PATH_ADVICE),
    tools: z.record(z.string(), labels),
    servers: z.record(z.string(), labels),
    sinks: keyed(
      labels,
      SINK,
      "must be model:URL (such as model:http://127.0.0.1:11434/*), network, network:HOST, mcp:SERVER, agent:NAME, subagent, notary, export, telemetry or a2a",
    ),
    approvers: z.array(text(/^[^+\s]+\+[0-9a-f]{8}\+\S{44}$/, "must be a key, as sworn release --print-key gives it")),
  }),
);

export const maxAge = keyed(text(/^[1-9]\d{0,5}[smhdw]$/, "must be an age such as 90m, 12h or 7d"), PATH, PATH_ADVICE);
