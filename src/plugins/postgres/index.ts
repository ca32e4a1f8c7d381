import { join } from "node:path";
import type { Plugin } from "../../plugin/index.ts";

/** Keeps sessions in the database at this URL. It has the file store's name, and so takes its place. */
export const postgresStore = (url: string): Plugin => ({
  name: "store",
  async setup({ paths }) {
    const database = await (await import("./database.ts")).connect(url);
    const store = (await import("./store.ts")).storeIn(database, join(paths.data, "output"));
    return { provides: { store, database } };
  },
});
