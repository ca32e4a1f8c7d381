// Real toolchains, in the sandbox, with the machine's own installations and a scratch home.
import { homedir } from "node:os";
import { expect, test } from "vitest";
import { put, scratch } from "../../sandbox/scratch.ts";

async function project(files: Record<string, string>) {
  const { RUSTUP_HOME = `${homedir()}/.rustup`, PYENV_ROOT } = process.env;
  const s = await scratch({ env: { RUSTUP_HOME, PYENV_ROOT } });
  for (const [name, text] of Object.entries(files)) put(`${s.root}/${name}`, text);
  const passes = async (command: string) => {
    const { code, text } = await s.sh(command);
    expect(code, text).toBe(0);
    return text;
  };
  return { ...s, passes };
}

test("npm installs from the user's cache, tests against a local server, and packs", async () => {
  const { outer, passes } = await project({
    "../dep/package.json": `{ "name": "dep", "version": "1.0.0" }`,
    "../dep/index.js": "module.exports = 'served'",
    "package.json": `{ "name": "app", "version": "1.0.0", "scripts": { "test": "node test.js" } }`,
    "test.js": `const s = require("http").createServer((_, r) => r.end("" + require("dep"))).listen(0, async () => {
      console.log(await (await fetch("http://localhost:" + s.address().port)).text()); process.exit() })`,
  });
  // The tarball is then in the user's cache and nowhere else.
  outer(
    "cd ../dep && npm pack && cd ../work && npm install --offline ../dep/dep-1.0.0.tgz && rm -r node_modules ../dep",
  );
  expect(await passes("npm ci && npm test && npm pack")).toContain("\nserved\n");
});

test("npm can add to an entry that it has from the user's cache", async () => {
  const { outer, passes } = await project({
    "../dep/package.json": `{ "name": "dep", "version": "1.0.0" }`,
    "package.json": `{ "name": "app", "version": "1.0.0" }`,
  });
  outer("cd ../dep && npm pack && cd ../work && npm install --offline ../dep/dep-1.0.0.tgz");
  await passes(`npm ci && for entry in "$npm_config_cache"/_cacache/index-v5/*/*/*; do echo >>"$entry" || exit; done`);
});

test("pytest runs with temp files, processes and a terminal", async () => {
  const { passes } = await project({
    "test_it.py": `import multiprocessing, os
def test_it(tmp_path):
    (tmp_path / "a").write_text("a")
    assert os.isatty(os.openpty()[1])
    with multiprocessing.Manager() as manager, multiprocessing.Pool(2) as pool:
        assert list(manager.list(pool.map(abs, [-1]))) == [1]
`,
  });
  expect(await passes("pytest -q")).toContain("1 passed");
});

test("go tests", async () => {
  const { passes } = await project({
    "go.mod": "module app\ngo 1.19\n",
    "app_test.go": `package app\nimport "testing"\nfunc TestIt(t *testing.T) { t.TempDir() }\n`,
  });
  expect(await passes("go test ./...")).toMatch(/ok\s+app/);
});

test("cargo tests", async () => {
  const { passes } = await project({
    "Cargo.toml": `[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n`,
    "src/lib.rs": "#[test] fn adds() { assert_eq!(1 + 1, 2) }",
  });
  expect(await passes("cargo test")).toContain("1 passed");
});
