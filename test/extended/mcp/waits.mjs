// Preloaded into the client. For each stream that it takes up again, it prints the delay of the timer that led there.
import { AsyncLocalStorage } from "node:async_hooks";
import { ClientRequest } from "node:http";

const delay = new AsyncLocalStorage();
const { setTimeout } = globalThis;
globalThis.setTimeout = (fire, ms, ...args) => delay.run(ms, setTimeout, fire, ms, ...args);

const { end } = ClientRequest.prototype;
ClientRequest.prototype.end = function (...args) {
  if (this.hasHeader("last-event-id")) console.log(`Reconnects after ${delay.getStore()} ms`);
  return end.apply(this, args);
};
