import { models } from "../../plugins/models/index.ts";
import { outputSchema } from "../../plugins/output-schema/index.ts";
import type { Group } from "../group.ts";

export const modelsGroup: Group = (settings) => [
  models(),
  ...(settings.outputSchema ? [outputSchema(settings.outputSchema)] : []),
];
