import { modelCommands, models } from "../../plugins/models/index.ts";
import { outputSchema } from "../../plugins/output-schema/index.ts";
import type { Group } from "../group.ts";

export const modelsGroup: Group = (settings) => [
  models(),
  modelCommands(),
  ...(settings.outputSchema ? [outputSchema(settings.outputSchema)] : []),
];
