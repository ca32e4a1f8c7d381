import { changes } from "../../plugins/changes/index.ts";
import { check } from "../../plugins/check/index.ts";
import { plan } from "../../plugins/plan/index.ts";
import type { Group } from "../group.ts";

/** A plan is approved before any check runs, and a turn's changes are recorded before it is summed up. */
export const completionGroup: Group = () => [changes(), plan(), check()];
