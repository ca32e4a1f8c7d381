import type { Bodies } from "../../plugin/index.ts";

/** How a stored session began, unchecked. Undefined if its first line is torn or damaged, which opening it deals with. */
export function originOf(bytes: Uint8Array): Bodies["session"] | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(10) + 1))).body;
  } catch {
    return undefined;
  }
}
