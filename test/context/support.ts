import { readFileSync } from "node:fs";
import { primitives, tool, z } from "../../src/index.ts";
import { verify } from "../../src/verify/verify.ts";

/** A tool whose result is `bytes` long, and starts with its `tag`. */
export const emit = tool({
  name: "emit",
  description: "Emits text.",
  input: z.object({ tag: z.any(), bytes: z.number(), pad: z.string().optional() }),
  readOnly: true,
  run: ({ tag, bytes }) => `TAG-${tag} ${"some plain output\n".repeat(bytes / 18)}END-${tag}`,
});

export const isSummaryRequest = (request: any): boolean => request.raw.subarray(-1500).includes("by your summary");

/** The claims that fail, with their causes. */
export async function failedClaims(box: any, session: any): Promise<string[]> {
  await session.commit();
  const record = readFileSync(box.recordPath(session.id));
  const evidence = { record, blobs: session.blobs, attachments: new Map(), original: session.id };
  const { claims } = await verify(evidence as any, { keys: [session.state.key] } as any, primitives);
  return Object.entries(claims).flatMap(([name, { status, cause, event }]: any) =>
    status === "failed" ? `${name} at ${event}: ${cause}` : [],
  );
}
