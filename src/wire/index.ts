export * from "./codec.ts";
export { classify, type Refusal } from "./failure.ts";
export { EFFORTS, type Quirks } from "./quirks.ts";
export * from "./render.ts";
