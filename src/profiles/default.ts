import { prompt } from "../plugins/prompt/index.ts";
import { signer } from "../plugins/signer/index.ts";
import { steps } from "../plugins/steps/index.ts";
import { store } from "../plugins/store/index.ts";
import type { Group } from "./group.ts";
import { completionGroup } from "./groups/completion.ts";
import { contextGroup } from "./groups/context.ts";
import { delegationGroup } from "./groups/delegation.ts";
import { disclosureGroup } from "./groups/disclosure.ts";
import { extensionsGroup } from "./groups/extensions.ts";
import { filesGroup } from "./groups/files.ts";
import { modelsGroup } from "./groups/models.ts";
import { notaryGroup } from "./groups/notary.ts";
import { protocolsGroup } from "./groups/protocols.ts";
import { provenanceGroup } from "./groups/provenance.ts";
import { reachGroup } from "./groups/reach.ts";
import { sandboxGroup } from "./groups/sandbox.ts";
import { secretsGroup } from "./groups/secrets.ts";

/** The built-in plugins, in the order in which they are mounted. */
export const defaultPlugins: Group = (settings) =>
  [
    () => [store(), signer(), prompt(), steps()],
    secretsGroup,
    modelsGroup,
    notaryGroup,
    sandboxGroup,
    filesGroup,
    contextGroup,
    disclosureGroup,
    () => completionGroup(settings).filter(({ name }) => name === "changes"),
    // Closing runs in reverse, and jobs must end before labels are settled.
    provenanceGroup,
    delegationGroup,
    // A plan is approved, and a check is run, only once background subagents have ended.
    () => completionGroup(settings).filter(({ name }) => name !== "changes"),
    reachGroup,
    protocolsGroup,
    extensionsGroup,
  ].flatMap((group) => group(settings));
