import * as z from "zod";
import { type Action, KEYS } from "./keys.ts";

const KEY =
  /^((ctrl|alt|shift|super)\+)*([^A-Z\s]|f[1-9]|f1[0-2]|enter|escape|tab|space|backspace|delete|insert|home|end|pageUp|pageDown|up|down|left|right)$/;
const key = z.string().regex(KEY, "Write a key as ctrl+o, alt+enter, escape or f2");

export const interfaces = {
  keys: z
    .partialRecord(z.enum(Object.keys(KEYS) as [Action]), z.union([key, z.array(key)]))
    .describe("The terminal's keys, by action"),
  notify: z.boolean().describe("Whether the terminal gives notice when a turn ends or needs an answer"),
};
