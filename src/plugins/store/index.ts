// Sessions as files:
//   sessions/PROJECT/ID.jsonl    the record
//   sessions/PROJECT/ID.seal     locked by the writer, who leaves its seal there
//   sessions/PROJECT/ID/         blobs/ and output/
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Plugin, projectKey, type Store, SwornError } from "../../plugin/index.ts";
import { fileBlobs } from "./blobs.ts";
import { FileLog } from "./log.ts";

const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

/** Sessions of the project `usual` are found without a search. */
export function fileStore(root: string, usual?: string): Store {
  const folders = () => namesIn(root).map((name) => join(root, name));
  const checked = (id: string) => {
    if (/^[\w-]{1,128}$/.test(id)) return id;
    throw new SwornError("usage", `"${id}" is not a session id.`);
  };
  const locate = (id: string) => {
    const holds = (candidate: string) => existsSync(join(candidate, `${checked(id)}.jsonl`));
    const near = usual && join(root, projectKey(usual));
    const folder = near && holds(near) ? near : folders().find(holds);
    if (!folder) throw new SwornError("not_found", `There is no session ${id} in ${root}.`);
    return join(folder, id);
  };
  return {
    async list(project) {
      const chosen =
        project === undefined
          ? folders().filter((path) => statSync(path).isDirectory())
          : [join(root, projectKey(project))];
      const entries = chosen.flatMap((folder) =>
        namesIn(folder)
          .filter((name) => name.endsWith(".jsonl"))
          .map((name) => ({ id: name.slice(0, -".jsonl".length), modified: statSync(join(folder, name)).mtimeMs })),
      );
      return entries.sort((a, b) => b.modified - a.modified);
    },
    async read(id) {
      const base = locate(id);
      return { bytes: readFileSync(`${base}.jsonl`), blobs: fileBlobs(base), location: `${base}.jsonl` };
    },
    create: async (id, project) => new FileLog(join(root, projectKey(project), checked(id))),
    open: async (id) => new FileLog(locate(id)).open(),
  };
}

export const store = (): Plugin => ({
  name: "store",
  setup: ({ paths, cwd }) => ({ provides: { store: fileStore(join(paths.data, "sessions"), cwd) } }),
});
