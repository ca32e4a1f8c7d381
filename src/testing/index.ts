export * from "./model.ts";
export { framesFor, type Protocol, type ScriptedAnswer } from "./streams.ts";
