export * from "./credentials-contract.ts";
export * from "./model.ts";
export * from "./model-contract.ts";
export * from "./signer-contract.ts";
export * from "./store-contract.ts";
export { framesFor, type Protocol, type ScriptedAnswer } from "./streams.ts";
export * from "./workspace-contract.ts";
