// The public plugin API: all that a plugin may import from Sworn, whether it is built in or not.
export * from "../core/index.ts";
export * from "../proof/index.ts";
export type { Settings } from "../settings/schema.ts";
export * from "../wire/index.ts";
export * from "./parts.ts";
export * from "./paths.ts";
export * from "./primitives.ts";
export * from "./session.ts";
export * from "./tool.ts";
