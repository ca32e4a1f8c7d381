import type { Plugin, Settings } from "../plugin/index.ts";
import { agents } from "../plugins/agents/index.ts";
import { ask } from "../plugins/ask/index.ts";
import { changes } from "../plugins/changes/index.ts";
import { check } from "../plugins/check/index.ts";
import { compaction } from "../plugins/compaction/index.ts";
import { cost } from "../plugins/cost/index.ts";
import { files } from "../plugins/files/index.ts";
import { freshness } from "../plugins/freshness/index.ts";
import { history } from "../plugins/history/index.ts";
import { hooks } from "../plugins/hooks/index.ts";
import { instructions } from "../plugins/instructions/index.ts";
import { jobs } from "../plugins/jobs/index.ts";
import { labels } from "../plugins/labels/index.ts";
import { lsp } from "../plugins/lsp/index.ts";
import { mcp } from "../plugins/mcp/index.ts";
import { memory } from "../plugins/memory/index.ts";
import { modelCommands, models } from "../plugins/models/index.ts";
import { notary } from "../plugins/notary/index.ts";
import { outputSchema } from "../plugins/output-schema/index.ts";
import { outsideAgents } from "../plugins/outside-agents/index.ts";
import { permissions } from "../plugins/permissions/index.ts";
import { plan } from "../plugins/plan/index.ts";
import { prompt } from "../plugins/prompt/index.ts";
import { prompts } from "../plugins/prompts/index.ts";
import { recall } from "../plugins/recall/index.ts";
import { reload } from "../plugins/reload/index.ts";
import { schedule } from "../plugins/schedule/index.ts";
import { search } from "../plugins/search/index.ts";
import { secrets } from "../plugins/secrets/index.ts";
import { shell } from "../plugins/shell/index.ts";
import { signer } from "../plugins/signer/index.ts";
import { skills } from "../plugins/skills/index.ts";
import { steps } from "../plugins/steps/index.ts";
import { store } from "../plugins/store/index.ts";
import { telemetry } from "../plugins/telemetry/index.ts";
import { terminal } from "../plugins/terminal/index.ts";
import { todo } from "../plugins/todo/index.ts";
import { versions } from "../plugins/versions/index.ts";
import { web } from "../plugins/web/index.ts";
import { witness } from "../plugins/witness/index.ts";
import { workflow } from "../plugins/workflow/index.ts";
import { workspaceFor } from "./workspace.ts";

/** The built-in plugins, in the order in which they are mounted. They close in reverse. */
export const defaultPlugins = (settings: Settings): Plugin[] =>
  [
    [store(), signer(), prompt(), steps(), secrets()],
    [notary(models()), modelCommands()],
    settings.outputSchema ? [outputSchema(settings.outputSchema)] : [],
    [witness(), workspaceFor(settings), shell(), permissions(), files(), search()],
    // Skills and the task list are told again after a summary, so compaction comes before them.
    [compaction(), recall(), history(), cost()],
    [instructions(), prompts(), skills(), memory(), todo(), ask(), versions()],
    // A turn's changes are recorded before it is summed up, and jobs end before labels are settled.
    [changes(), labels(), freshness(), agents(), jobs(), workflow(), schedule()],
    // A plan is approved, and then a check is run, only once background subagents have ended.
    [plan(), check(), terminal(), lsp(), web()],
    settings.outsideAgents ? [outsideAgents()] : [],
    settings.telemetry ? [telemetry(settings.telemetry)] : [],
    [mcp(), hooks(), reload()],
  ].flat();
