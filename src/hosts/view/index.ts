// What the terminal, the browser and the exported page share. Nothing here needs Node.
export * from "./blocks.ts";
export * from "./diff.ts";
export * from "./footer.ts";
export * from "./format.ts";
export * from "./input.ts";
export * from "./lanes.ts";
export type * from "./live.ts";
export * from "./view.ts";
