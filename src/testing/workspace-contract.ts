// What every Workspace promises, as checks for any test runner. Give each a workspace whose root is new and empty.
import assert from "node:assert/strict";
import { posix } from "node:path";
import type { ExecOptions, Workspace } from "../core/index.ts";
import { gather } from "../plugin/bytes.ts";

export interface WorkspaceCheck {
  name: string;
  run(workspace: Workspace): Promise<void>;
}

const bytesOf = (stream: AsyncIterable<Uint8Array>) => gather(stream, 2 ** 30, "it");
const read = async (workspace: Workspace, path: string) => String(await bytesOf(workspace.read(path)));
const write = (workspace: Workspace, path: string, text: string) => workspace.write(path, Buffer.from(text));
const names = async (workspace: Workspace, path: string) => (await workspace.list(path)).map(({ name }) => name).sort();
const everyByte = (length: number) => Buffer.from(Uint8Array.from({ length }, (_, at) => (at * 7 + (at >> 8)) % 256));

async function sh(workspace: Workspace, command: string, options?: Partial<ExecOptions>) {
  const chunks: Uint8Array[] = [];
  const exit = await workspace.exec(command, { onOutput: (chunk) => void chunks.push(chunk), ...options });
  return { exit, bytes: Buffer.concat(chunks), text: Buffer.concat(chunks).toString() };
}

/** A workspace may refuse a command that it cannot hold to its walls. It may never drop them. */
const shOrRefusal = (workspace: Workspace, command: string) =>
  sh(workspace, command).then(
    ({ text }) => text,
    (error) =>
      workspace.traits?.commands && ["denied", "unavailable"].includes(error.code) ? "" : Promise.reject(error),
  );

/** A loop that makes the file `beat` for as long as it lives. */
const BEATING = "while :; do : >beat; sleep 0.02; done";

async function assertStopped(workspace: Workspace): Promise<void> {
  assert.equal((await sh(workspace, "rm -f beat; sleep 0.3; ls; cat next 2>/dev/null")).text, "");
}

const files: Record<string, WorkspaceCheck["run"]> = {
  async "keeps every byte of empty, small and large files"(workspace) {
    for (const size of [0, 300, 2 ** 20, 2 ** 21 + 5]) {
      await workspace.write("new/folder/file", everyByte(size));
      assert.ok((await bytesOf(workspace.read("new/folder/file"))).equals(everyByte(size)));
      assert.equal((await workspace.stat("new/folder/file"))?.size, size);
    }
    assert.deepEqual(await workspace.list("new"), [{ name: "folder", type: "directory" }]);
    assert.deepEqual(await workspace.list("new/folder"), [{ name: "file", type: "file" }]);
  },
  async "takes any name as it is, many at once"(workspace) {
    const odd = ["-rf", "a b", "it's", '"$(x)"', "line\nbreak", "ünï 漢", "*", "back\\slash"].sort();
    await Promise.all(odd.map((name) => write(workspace, `odd/${name}`, name)));
    assert.deepEqual(await names(workspace, "odd"), odd);
    assert.deepEqual(await Promise.all(odd.map((name) => read(workspace, `odd/${name}`))), odd);
  },
  async "resolves paths that do not exist yet"(workspace) {
    assert.equal(await workspace.resolve("a/./b/../c"), posix.join(workspace.root, "a/c"));
    assert.equal(await workspace.resolve(workspace.root), workspace.root);
    await assert.rejects(workspace.resolve("a\0b"), { code: "invalid" });
  },
  async "names what is missing or of the wrong kind"(workspace) {
    await write(workspace, "folder/file", "x");
    await assert.rejects(read(workspace, "folder"), { code: "invalid" });
    await assert.rejects(write(workspace, "folder", "x"), { code: "invalid" });
    await assert.rejects(write(workspace, "folder/file/below", "x"));
    await workspace.remove("folder/file");
    assert.equal(await workspace.stat("folder/file"), undefined);
    await assert.rejects(read(workspace, "folder/file"), { code: "not_found" });
    await assert.rejects(workspace.remove("folder/file"), { code: "not_found" });
    await assert.rejects(workspace.list("nothing"), { code: "not_found" });
  },
  async "writes outside its root only where that is opened"(workspace) {
    const outside = "/sworn-contract-outside/file";
    assert.equal(workspace.mayWrite(posix.join(workspace.root, "file")), true);
    assert.equal(workspace.mayWrite(outside), false);
    await assert.rejects(write(workspace, outside, "x"), { code: "denied" });
    assert.equal(workspace.within({ write: [posix.dirname(outside)] }).mayWrite(outside), true);
  },
  async "changes nothing while read-only, whatever is opened later"(workspace) {
    await write(workspace, "file", "old");
    const closed = workspace.within({ readOnly: true }).within({ write: [workspace.root] });
    await assert.rejects(write(closed, "file", "new"), { code: "denied" });
    await assert.rejects(closed.remove("file"), { code: "denied" });
    await shOrRefusal(closed, "echo new >file");
    assert.equal(await read(closed, "file"), "old");
  },
  async "hides paths and globs from files and commands"(workspace) {
    for (const path of ["private/a", "src/b.key", "src/c"]) await write(workspace, path, "CONTENT");
    const walled = workspace.within({ hide: ["private", "**/*.key"] });
    for (const path of ["private/a", "src/../src/b.key"]) {
      await assert.rejects(read(walled, path), { code: "denied" });
      await assert.rejects(write(walled, path, "x"), { code: "denied" });
    }
    assert.deepEqual(await names(walled, "src"), ["c"]);
    assert.doesNotMatch(await shOrRefusal(walled, "cat private/a src/b.key"), /CONTENT/);
  },
  async "gives one view for each root and set of walls"(workspace) {
    await write(workspace, "inner/file", "x");
    assert.equal(await read(workspace.within({}, "inner"), "file"), "x");
    assert.equal(workspace.within({ hide: ["a", "b"] }), workspace.within({ hide: ["b"] }).within({ hide: ["a"] }));
  },
};

const commands: Record<string, WorkspaceCheck["run"]> = {
  async "runs a command on the same files, with no input"(workspace) {
    await workspace.write("file", everyByte(300_000));
    assert.ok((await sh(workspace, "cat file")).bytes.equals(everyByte(300_000)));
    const walled = workspace.within({ env: { WORD: "it's" } });
    const { exit, text } = await sh(walled, 'cat; pwd; echo "$WORD" >/dev/stderr; echo made >made; exit 3');
    assert.deepEqual([exit, text], [{ ended: "exit", code: 3 }, `${workspace.root}\nit's\n`]);
    assert.equal(await read(workspace, "made"), "made\n");
  },
  async "keeps a file's mode and links, and judges where a link leads"(workspace) {
    await sh(
      workspace,
      "echo a >a; echo b >b; chmod 751 a; ln b hard; ln -s a soft; ln -s /sworn-contract-outside out",
    );
    for (const path of ["soft", "b"]) await write(workspace, path, "new ");
    await workspace.remove("soft");
    assert.match((await sh(workspace, "cat a hard; ls -l a")).text, /^new new -rwxr-x--x/);
    await assert.rejects(write(workspace, "out/file", "x"), { code: "denied" });
  },
  async "ends what a command leaves behind"(workspace) {
    const { exit } = await sh(workspace, `(${BEATING}) &`);
    assert.deepEqual(exit, { ended: "exit", code: 0, strays: true });
    await assertStopped(workspace);
  },
  async "ends a command at its deadline or when cancelled"(workspace) {
    assert.deepEqual((await sh(workspace, "sleep 60; echo slept $? >next", { timeoutMs: 100 })).exit, {
      ended: "timeout",
    });
    const stop = new AbortController();
    const options = { signal: stop.signal, onOutput: () => stop.abort() };
    assert.deepEqual((await sh(workspace, `(${BEATING}) & echo go; wait; echo waited $? >next`, options)).exit, {
      ended: "cancelled",
    });
    await assertStopped(workspace);
  },
  async "talks to a program through pipes"(workspace) {
    const process = await workspace.spawn(["bash", "-c", 'cat; echo "$WORD" >&2; exit 4'], { env: { WORD: "a b" } });
    const said = Promise.all([bytesOf(process.stdout), bytesOf(process.stderr)]);
    await process.write(everyByte(200_000));
    process.endInput();
    const [stdout, stderr] = await said;
    assert.ok(stdout.equals(everyByte(200_000)));
    assert.match(String(stderr), /a b\n$/);
    assert.equal(await process.exited, 4);
  },
  async "kills a program with its children"(workspace) {
    const process = await workspace.spawn(["bash", "-c", `(${BEATING}) & echo go; wait`]);
    await process.stdout[Symbol.asyncIterator]().next();
    await process.kill();
    await process.exited;
    await assertStopped(workspace);
  },
  async "gives a program a terminal of the size asked for"(workspace) {
    const script = 'read -r word; echo "$word $(stty size)"; exit 5';
    const process = await workspace.spawn(["bash", "-c", script], { terminal: { columns: 91, rows: 17 } });
    await process.write("size\r");
    assert.match(String(await bytesOf(process.stdout)), /size 17 91\r\n/);
    assert.equal(await process.exited, 5);
  },
};

async function refusesCommands(workspace: Workspace): Promise<void> {
  await assert.rejects(sh(workspace, "true"), { code: "unavailable" });
  await assert.rejects(workspace.spawn(["true"]), { code: "unavailable" });
}

/** Where a workspace says that it runs no commands, their checks see that it refuses them. */
export const workspaceContract: WorkspaceCheck[] = [
  ...Object.entries(files).map(([name, run]) => ({ name, run })),
  ...Object.entries(commands).map(([name, run]) => ({
    name,
    run: (workspace: Workspace) => (workspace.traits?.commands === "none" ? refusesCommands : run)(workspace),
  })),
];
