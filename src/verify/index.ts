// `sworn-harness/verify`. It imports nothing of the runtime or of Node, so the same code runs in a browser.
export type { Primitives } from "../proof/primitives.ts";
export { CLAIMS, type ClaimName, type Status, type Verdict } from "./claim.ts";
export type { Evidence } from "./evidence.ts";
export type { Repository } from "./repository.ts";
export { parseTrust, type Trust } from "./trust.ts";
export { type Report, unmet, verify } from "./verify.ts";
