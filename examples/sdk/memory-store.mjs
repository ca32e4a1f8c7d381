// A store of your own. It keeps bytes and knows nothing of their meaning, so the record is as checkable as ever.
import { createHash, randomUUID } from "node:crypto";
import { mkdtempSync } from "node:fs";
import { appendFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SwornError } from "sworn-harness";

const refTo = (blob, bytes) => ({
  blob,
  size: bytes.length,
  sha256: createHash("sha256").update(bytes).digest("base64"),
});

/** Spilled output is also written to `outputDir`, since the model reads it as a file. */
function memoryBlobs(outputDir) {
  const kept = new Map();
  const keep = (name, bytes) => {
    kept.set(name, Buffer.from(bytes));
    return refTo(name, bytes);
  };
  return {
    outputDir,
    put: async (bytes) => keep(`blobs/${randomUUID()}`, bytes),
    async spill() {
      const [name, chunks] = [randomUUID(), []];
      const path = join(outputDir, name);
      await writeFile(path, "");
      return {
        path,
        async write(chunk) {
          chunks.push(Buffer.from(chunk));
          await appendFile(path, chunk);
        },
        close: async () => keep(`output/${name}`, Buffer.concat(chunks)),
      };
    },
    async *stream(name) {
      if (!kept.has(name)) throw new SwornError("not_found", `There is no blob ${name}.`);
      yield kept.get(name);
    },
    async remove(name) {
      if (kept.delete(name) && name.startsWith("output/")) await rm(join(outputDir, name.slice("output/".length)));
    },
  };
}

/** `scratch` is a folder for spilled output. */
export function memoryStore(scratch) {
  const sessions = new Map();
  const exists = (session) => session?.length > 0;

  function find(id) {
    if (exists(sessions.get(id))) return sessions.get(id);
    throw new SwornError("not_found", `There is no session ${id}.`);
  }

  function hold(session) {
    if (session.writer) throw new SwornError("locked", `Session ${session.id} is open elsewhere.`);
    const write = (chunks, bytes, length) => {
      if (session.writer !== log) throw new SwornError("closed", `Session ${session.id} was closed.`);
      chunks.push(Buffer.from(bytes));
      Object.assign(session, { chunks, length: length + bytes.length, modified: Date.now() });
    };
    const log = {
      blobs: session.blobs,
      async append(bytes, length) {
        if (length !== session.length) throw new SwornError("storage", `Session ${session.id} has another writer.`);
        write(session.chunks, bytes, length);
      },
      replace: async (bytes) => write([], bytes, 0),
      async close(seal) {
        if (session.writer === log) Object.assign(session, { writer: undefined, seal });
      },
    };
    session.writer = log;
    return log;
  }

  return {
    list: async (project) =>
      [...sessions.values()]
        .filter((session) => exists(session) && (project === undefined || session.project === project))
        .map(({ id, modified }) => ({ id, modified }))
        .sort((a, b) => b.modified - a.modified),
    read: async (id) => ({ bytes: Buffer.concat(find(id).chunks), blobs: find(id).blobs, location: `memory:${id}` }),
    async create(id, project) {
      if (!sessions.has(id)) {
        const blobs = memoryBlobs(mkdtempSync(join(scratch, "output-")));
        sessions.set(id, { id, project, blobs, chunks: [], length: 0 });
      }
      return hold(sessions.get(id));
    },
    open: async (id) => ({ log: hold(find(id)), bytes: Buffer.concat(find(id).chunks), seal: find(id).seal }),
  };
}
