// `sworn-harness/verify`. It imports nothing of the runtime or of Node, so the same code runs in a browser.
export type { Primitives } from "../proof/primitives.ts";
export { readBundle } from "./bundle.ts";
export { CLAIMS, type ClaimName, type Status, type Verdict } from "./claim.ts";
export { describe } from "./describe.ts";
export type { Evidence } from "./evidence.ts";
export { verifyFile } from "./file.ts";
export { portablePrimitives } from "./portable.ts";
export type { Repository } from "./repository.ts";
export { parseTrust, type Trust } from "./trust.ts";
export { type Report, unmet, verify } from "./verify.ts";
