import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { Board } from "../../../src/hosts/worker/board.ts";
import { ledgerIn } from "../../../src/hosts/worker/ledger.ts";
import { connect } from "../../../src/plugins/postgres/database.ts";
import { migrate } from "../../../src/plugins/postgres/migrations.ts";
import { storeIn } from "../../../src/plugins/postgres/store.ts";
import { storeContract } from "../../../src/testing/store-contract.ts";
import { bash, scratch } from "../../support/index.ts";
import { startPostgres } from "./servers.ts";

const postgres = await startPostgres();
afterAll(postgres.close);
const { url, sql } = await postgres.database();
const newStore = async () => storeIn(await connect(url), scratch().home);

for (const { name, run } of storeContract) test(name, async () => run(await newStore()));

test("a writer whose lease was taken over can write nothing, even at the right length", async () => {
  const store = await newStore();
  const old = await store.create("fenced", "/");
  await old.append(Buffer.from("one"), 0);
  await sql("update sworn_sessions set writer = 'silent', held_until = now() where id = 'fenced'");
  const { log } = await store.open("fenced");
  await expect(old.append(Buffer.from("late"), 3)).rejects.toThrow("taken over");
  await expect(old.replace(Buffer.from("late"))).rejects.toThrow("taken over");
  await old.close();
  await postgres.restart();
  await log.append(Buffer.from("two"), 3);
  expect(String((await store.read("fenced")).bytes)).toBe("onetwo");
});

test("a commit that is read in several slices comes back whole", async () => {
  const store = await newStore();
  const bytes = Buffer.alloc(33 * 2 ** 20, "seven b");
  const log = await store.create("large", "/");
  await log.append(bytes, 0);
  await log.close();
  expect(bytes.equals((await store.read("large")).bytes)).toBe(true);
});

test("processes may migrate at once, and a newer schema is refused", async () => {
  const fresh = await postgres.database();
  const [database] = await Promise.all([1, 2, 3].map((n) => connect(`${fresh.url}?application_name=${n}`)));
  await fresh.sql("insert into sworn_migrations (version) values (99)");
  await expect(migrate(database)).rejects.toThrow("Upgrade Sworn");
});

test("a database's own defaults weaken neither commits nor racing statements, and a stronger commit stays", async () => {
  for (const [given, used] of [
    ["off", "on"],
    ["remote_apply", "remote_apply"],
  ]) {
    const fresh = await postgres.database();
    const alter = `alter database ${fresh.url.split("/").pop()} set`;
    await fresh.sql(`${alter} synchronous_commit = ${given}; ${alter} default_transaction_isolation = serializable`);
    const database = await connect(fresh.url);
    expect((await database.query("show synchronous_commit")).rows).toEqual([{ synchronous_commit: used }]);
    await fresh.sql("insert into sworn_batches (id, settings, rate) values ('b', '{}', 1)");
    const ledger = ledgerIn(database, "b", { ceiling: null, rate: 1 });
    const waits = await Promise.all(Array.from({ length: 30 }, () => ledger.nextSlot()));
    expect(Math.max(...waits)).toBeGreaterThan(28 * 60_000);
  }
});

test("racing reserves never pass the ceiling, a dead one stays spent, and calls are spaced", async () => {
  const database = await connect(url);
  await sql("insert into sworn_batches (id, settings, ceiling, rate) values ('b', '{}', 100, 1)");
  const ledger = ledgerIn(database, "b", { ceiling: "100", rate: 1 });
  const claims = Array.from({ length: 30 }, (_, n) => `c${n}`);
  const answers = await Promise.all(claims.map((claim) => ledger.reserve(claim, 10n, 30n)));
  const granted = claims.filter((_, n) => answers[n] !== "wait");
  expect(granted.length).toBe(3);
  for (const _ of [1, 2]) await ledger.settle(granted[0], 5n);
  for (const claim of granted) ledger.abandon(claim);
  await sql("update sworn_charges set held_until = now()");
  await expect.poll(ledger.spent).toBe(65n);
  expect([await ledger.reserve("x", 36n, 50n), await ledger.reserve("x", 10n, 50n)]).toEqual([undefined, 35n]);
  expect(await ledger.nextSlot()).toBeLessThanOrEqual(0);
  expect(await ledger.nextSlot()).toBeGreaterThan(30_000);
});

test("the setting postgres wins over the variable, and an untrusted project cannot set it", async () => {
  const [chosen, other] = [await postgres.database(), await postgres.database()];
  const box = scratch({ ".sworn/config.jsonc": JSON.stringify({ postgres: other.url }) });
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ postgres: chosen.url }));
  box.env.SWORN_POSTGRES_URL = other.url;
  await box.model(["ok"]);
  expect(await box.run("go")).toMatchObject({ code: 0 });
  expect(await chosen.sql("select from sworn_sessions")).toHaveLength(1);
  await expect(other.sql("select from sworn_sessions")).rejects.toThrow("does not exist");
});

test("run, show, verify and export reach sessions in PostgreSQL", async () => {
  const box = scratch();
  box.env.SWORN_POSTGRES_URL = url;
  await box.model([bash("seq 20000 | tee numbers"), "counted"]);
  expect(await box.run("count")).toMatchObject({ code: 0 });
  expect(await sql(`select from sworn_sessions where project = '${box.cwd}'`)).toHaveLength(1);
  expect((await box.sworn(["show"])).stdout).toContain("counted");
  for (const command of ["verify", "export -o a.sworn", "verify a.sworn"])
    expect(await box.sworn(command.split(" "))).toMatchObject({ code: 0 });
});

test("a task whose line has left the file is not begun, until the line is back", async () => {
  const board = new Board(await connect(url));
  await board.enter("edited", { agent: {}, ask: false }, {});
  const [old, next] = ["old", "next"].map((session) => ({ session, task: {} as any }));
  await board.post("edited", [[old, next]]);
  await board.post("edited", [[next]]);
  expect([await board.begin("old"), await board.begin("next")]).toMatchObject([
    { ended: true, next: "next" },
    { ended: false },
  ]);
  await board.collect("edited", () => expect.unreachable());
  await board.post("edited", [[old]]);
  expect(await board.begin("old")).toMatchObject({ ended: false });
});

test("a lease is renewed while it is held, also after a time with none", async () => {
  const store = storeIn(await connect(`${url}?application_name=leases`), scratch().home);
  for (const id of ["held", "again"]) {
    const log = await store.create(id, "/");
    await log.append(Buffer.from("one"), 0);
    await sql(`update sworn_sessions set held_until = now() where id = '${id}'`);
    await expect
      .poll(() => sql(`select from sworn_sessions where id = '${id}' and held_until > now()`))
      .toHaveLength(1);
    await log.close();
    if (id === "held") await sleep(3000); // past the next renewal, which finds nothing held
  }
});

test("a server that has gone away is tried for 60 s, and then is an error", async () => {
  const own = await startPostgres();
  const database = await connect((await own.database()).url);
  await own.close();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const failed = database.query("select 1").catch((error) => error.code);
  vi.advanceTimersByTime(60_000);
  expect(await Promise.race([failed, sleep(1000, "waiting")])).toBe("waiting");
  vi.advanceTimersByTime(1);
  expect(await failed).toBe("storage");
});
