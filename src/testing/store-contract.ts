// What every `Store` must do, as checks that any test runner can call. Each uses ids of its own, so they can share a store.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log, Store } from "../core/seams.ts";

export interface StoreCheck {
  name: string;
  run(store: Store): Promise<void>;
}

const newId = () => randomBytes(8).toString("hex");
const bytes = (text: string) => Buffer.from(text);
const textOf = async (store: Store, id: string) => Buffer.from((await store.read(id)).bytes).toString();

/** A check on a new session that holds "one". */
const withSession = (name: string, run: (store: Store, log: Log, id: string) => Promise<void>): StoreCheck => ({
  name,
  async run(store) {
    const id = newId();
    const log = await store.create(id, `/${id}`);
    await log.append(bytes("one"), 0);
    await run(store, log, id).finally(() => log.close());
  },
});

export const storeContract: StoreCheck[] = [
  {
    name: "a session exists from its first append",
    async run(store) {
      const id = newId();
      await (await store.create(id, `/${id}`)).close();
      assert.deepEqual(await store.list(`/${id}`), []);
      await assert.rejects(store.read(id), { code: "not_found" });
      await assert.rejects(store.open(id), { code: "not_found" });
    },
  },
  withSession("gives back every byte in order, while the writer lives", async (store, log, id) => {
    const every = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    await log.append(every, 3);
    await log.append(bytes("end"), 259);
    assert.deepEqual(Buffer.from((await store.read(id)).bytes), Buffer.concat([bytes("one"), every, bytes("end")]));
  }),
  withSession("an append at the wrong length adds nothing", async (store, log, id) => {
    for (const length of [0, 2, 4]) await assert.rejects(log.append(bytes("one"), length));
    assert.equal(await textOf(store, id), "one");
  }),
  withSession("creating a session again does not overwrite it", async (store, log, id) => {
    await log.close();
    const again = await store.create(id, `/${id}`);
    await assert.rejects(again.append(bytes("two"), 0)).finally(() => again.close());
    assert.equal(await textOf(store, id), "one");
  }),
  withSession("there is one writer, and the next gets the bytes and the seal", async (store, log, id) => {
    await assert.rejects(store.open(id), { code: "locked" });
    await log.close("seal");
    const tries = await Promise.allSettled([store.open(id), store.open(id)]);
    const [next, other] = tries.flatMap((tried) => (tried.status === "fulfilled" ? tried.value : []));
    assert.ok(next && !other);
    assert.deepEqual([Buffer.from(next.bytes).toString(), next.seal], ["one", "seal"]);
    await next.log.append(bytes("two"), 3);
    await next.log.close();
    assert.equal(await textOf(store, id), "onetwo");
  }),
  withSession("a replaced log goes on from its new length", async (store, log, id) => {
    await log.append(bytes("two"), 3);
    await log.replace(bytes("x"));
    await assert.rejects(log.append(bytes("z"), 6));
    await log.append(bytes("y"), 1);
    assert.equal(await textOf(store, id), "xy");
  }),
  withSession("lists the newest first, by project or for all", async (store, _, id) => {
    const later = newId();
    await sleep(20);
    const log = await store.create(later, `/${id}`);
    await log.append(bytes("two"), 0).finally(() => log.close());
    const ids = async (project?: string) => (await store.list(project)).map((entry) => entry.id);
    assert.deepEqual(await ids(`/${id}`), [later, id]);
    assert.deepEqual(await ids(`/${later}`), []);
    assert.ok((await ids()).includes(later));
  }),
  withSession("keeps blobs of any size until they are removed", async (store, log, id) => {
    const { blobs } = await store.read(id);
    for (const size of [0, 1, 2 ** 20, 3 * 2 ** 20 + 1]) {
      const content = randomBytes(size);
      const ref = await log.blobs.put(content);
      assert.deepEqual([ref.size, ref.sha256], [size, createHash("sha256").update(content).digest("base64")]);
      assert.ok(content.equals(await buffer(blobs.stream(ref.blob))));
      await log.blobs.remove(ref.blob);
      await assert.rejects(buffer(blobs.stream(ref.blob)), { code: "not_found" });
    }
    await assert.rejects(buffer(blobs.stream(`../${id}.jsonl`)), { code: "not_found" });
  }),
  withSession("spilled output is a file for this writer and the next", async (store, log, id) => {
    const writer = await log.blobs.spill();
    for (const text of ["a", "b"]) await writer.write(bytes(text));
    const { blob } = await writer.close();
    assert.equal(dirname(writer.path), log.blobs.outputDir);
    await log.close();
    assert.equal(String(await buffer((await store.read(id)).blobs.stream(blob))), "ab");
    const next = (await store.open(id)).log;
    assert.equal(readFileSync(writer.path, "utf8"), "ab");
    await next.close();
  }),
];
