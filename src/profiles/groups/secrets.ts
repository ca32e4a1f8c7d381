import { secrets } from "../../plugins/secrets/index.ts";
import type { Group } from "../group.ts";

export const secretsGroup: Group = () => [secrets()];
