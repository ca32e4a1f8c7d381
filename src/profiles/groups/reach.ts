import { lsp } from "../../plugins/lsp/index.ts";
import { terminal } from "../../plugins/terminal/index.ts";
import { web } from "../../plugins/web/index.ts";
import type { Group } from "../group.ts";

export const reachGroup: Group = () => [terminal(), lsp(), web()];
