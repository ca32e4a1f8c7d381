// The layers of docs/architecture.md: each may import itself and what is listed here.
const mayImport = {
  core: [],
  proof: ["core"],
  wire: ["core", "proof"],
  verify: ["core", "proof", "wire"],
  settings: ["core", "plugin"],
  plugin: ["core", "proof", "wire", "settings"],
  runtime: ["core", "proof", "wire", "plugin"],
  profiles: ["core", "plugin", "plugins", "settings"],
  sdk: ["core", "proof", "wire", "plugin", "runtime", "profiles", "settings"],
  testing: ["core", "proof", "wire", "plugin"],
  hosts: ["core", "proof", "wire", "verify", "plugin", "plugins", "settings", "profiles", "sdk", "testing"],
};

const rule = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([layer, allowed]) =>
      rule(layer, { path: `^src/${layer}/` }, { path: "^src/", pathNot: `^src/(${[layer, ...allowed].join("|")})/` }),
    ),
    rule(
      "plugins-use-only-the-public-api",
      { path: "^src/plugins/([^/]+)/" },
      { path: "^src/", pathNot: "^src/(plugins/$1|plugin|core|proof|wire)/" },
    ),
    rule("pure-layers-do-no-io", { path: "^src/(core|proof|wire|verify|hosts/view)/" }, { dependencyTypes: ["core"] }),
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
