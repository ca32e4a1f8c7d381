import { agents } from "../../plugins/agents/index.ts";
import { jobs } from "../../plugins/jobs/index.ts";
import { schedule } from "../../plugins/schedule/index.ts";
import { workflow } from "../../plugins/workflow/index.ts";
import type { Group } from "../group.ts";

export const delegationGroup: Group = () => [agents(), jobs(), workflow(), schedule()];
