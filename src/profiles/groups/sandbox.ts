import { permissions } from "../../plugins/permissions/index.ts";
import { shell } from "../../plugins/shell/index.ts";
import { workspace } from "../../plugins/workspace/index.ts";
import type { Group } from "../group.ts";

export const sandboxGroup: Group = () => [workspace(), shell(), permissions()];
