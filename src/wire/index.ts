export * from "./codec.ts";
export * from "./render.ts";
