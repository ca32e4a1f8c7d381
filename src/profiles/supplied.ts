// What a plugin gets from "sworn-harness" and "zod". The usual names come from the code that is already running,
// which is far quicker than loading the library. The rest of the SDK loads if it is touched.
import * as z from "zod";
import * as api from "../plugin/index.ts";

export function supplied(id: string, load: (id: string) => Record<string | symbol, unknown>): object {
  if (id === "zod") return { ...z, z };
  if (id !== "sworn-harness" && id !== "sworn-harness/plugin") return load(id);
  const near: Record<string | symbol, unknown> = { ...api, z, __esModule: true };
  return new Proxy(near, { get: (_, name) => (name in near || name === "then" ? near[name] : load(id)[name]) });
}
