import { outsideAgents } from "../../plugins/outside-agents/index.ts";
import { telemetry } from "../../plugins/telemetry/index.ts";
import type { Group } from "../group.ts";

export const protocolsGroup: Group = (settings) => [
  ...(settings.outsideAgents ? [outsideAgents()] : []),
  ...(settings.telemetry ? [telemetry(settings.telemetry)] : []),
];
