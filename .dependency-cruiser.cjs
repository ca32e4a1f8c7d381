// The layers of docs/architecture.md: each may import itself and what is listed here.
const mayImport = {
  core: [],
  proof: ["core"],
  wire: ["core", "proof"],
  rules: ["core", "proof"],
  verify: ["core", "proof", "wire", "rules"],
  settings: ["core", "rules", "plugin"],
  plugin: ["core", "rules", "proof", "wire", "settings"],
  runtime: ["core", "proof", "wire", "plugin"],
  profiles: ["core", "plugin", "plugins", "settings"],
  sdk: ["core", "proof", "wire", "plugin", "runtime", "profiles", "settings"],
  testing: ["core", "proof", "wire", "plugin"],
  hosts: ["core", "rules", "proof", "wire", "verify", "plugin", "plugins", "settings", "profiles", "sdk", "testing"],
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
      { path: "^src/", pathNot: "^src/(plugins/$1|plugin|core|proof|wire|rules)/" },
    ),
    rule(
      "pure-layers-do-no-io",
      { path: "^src/(core|proof|wire|rules|verify|hosts/view)/" },
      { dependencyTypes: ["core"] },
    ),
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
