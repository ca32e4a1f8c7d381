// The public plugin API: all that a plugin may import from Sworn, whether it is built in or not.
export * from "../core/index.ts";
export * from "../proof/index.ts";
export type { Settings } from "../settings/schema.ts";
export * from "../wire/index.ts";
// Seams, parts and event kinds that built-in plugins add.
export type * from "./agents.ts";
// Helpers. None of them loads a library until it is called, so this index stays quick to import.
export { gather } from "./bytes.ts";
export type * from "./changes.ts";
export { type Charge, chargesIn, formatCost, type Spend, totalsBy } from "./costs.ts";
export { credentialsFrom } from "./credentials.ts";
export type { Flows } from "./flows.ts";
export { parseMarkdown } from "./front-matter.ts";
export { git, tryGit } from "./git.ts";
export { storeImage } from "./images.ts";
export type * from "./jobs.ts";
export { expandMentions } from "./mentions.ts";
export type * from "./models.ts";
export { Capture, captureText } from "./output.ts";
export * from "./parts.ts";
export * from "./paths.ts";
export { withPeers } from "./peers.ts";
export { type Place, workspaceAt } from "./place.ts";
export * from "./primitives.ts";
export { remoteParts, type Transport } from "./remote.ts";
export { findSecrets, holdsSecret } from "./secrets.ts";
export * from "./session.ts";
export { signingKey } from "./signing-key.ts";
export { type Todo, todosOf } from "./todo.ts";
export * from "./tool.ts";
export type * from "./versions.ts";
