import type { Claim } from "../claim.ts";
import type { KeyField } from "../trust.ts";

/** This claim's keys in the trust file, as optional `zod/mini` schemas. */
export const trustKeys = (_key: KeyField) => ({});

export const flows: Claim = () => ({
  conclude: () => ({ status: "absent", cause: "No labels were recorded." }),
});
