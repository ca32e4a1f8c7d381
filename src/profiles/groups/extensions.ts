import { hooks } from "../../plugins/hooks/index.ts";
import { mcp } from "../../plugins/mcp/index.ts";
import { reload } from "../../plugins/reload/index.ts";
import type { Group } from "../group.ts";

export const extensionsGroup: Group = () => [mcp(), hooks(), reload()];
