import * as z from "zod";
import { completion } from "./completion.ts";
import { context } from "./context.ts";
import { delegation } from "./delegation.ts";
import { disclosure } from "./disclosure.ts";
import { extensions } from "./extensions.ts";
import { interfaces } from "./interfaces.ts";
import { models } from "./models.ts";
import { notary } from "./notary.ts";
import { protocols } from "./protocols.ts";
import { provenance } from "./provenance.ts";
import { reach } from "./reach.ts";
import { sandbox } from "./sandbox.ts";
import { session } from "./session.ts";

/** Every setting is optional, and an unknown one is an error. Each default lives with the code that uses it. */
export const settingsSchema = z
  .strictObject({
    ...session,
    ...models,
    ...sandbox,
    ...disclosure,
    ...context,
    ...completion,
    ...notary,
    ...provenance,
    ...delegation,
    ...reach,
    ...extensions,
    ...protocols,
    ...interfaces,
  })
  .partial();

export type Settings = z.infer<typeof settingsSchema>;
