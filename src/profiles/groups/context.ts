import { compaction } from "../../plugins/compaction/index.ts";
import { cost } from "../../plugins/cost/index.ts";
import { history } from "../../plugins/history/index.ts";
import { recall } from "../../plugins/recall/index.ts";
import type { Group } from "../group.ts";

export const contextGroup: Group = () => [compaction(), recall(), history(), cost()];
