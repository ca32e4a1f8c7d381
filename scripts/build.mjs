// Builds the command (CommonJS, which starts sooner, with lazy chunks) and the library (ES modules).
// `--types` adds the declarations, which take longer than all the rest.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { viteImportGlobPlugin } from "rolldown/experimental";
import { licenceNotices } from "./licences.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const installed = Object.keys({ ...dependencies, ...peerDependencies });
// The model catalogue is made from the data of these two projects. pi-tui carries the notice of the one that pi-ai is in.
const modules = new Set(
  ["@pydantic/genai-prices", "@earendil-works/pi-tui"].map((name) => resolve("node_modules", name)),
);

/** Smithy's browser files import nothing of Node, which keeps the verifier portable. */
const portableSmithy = {
  name: "portable-smithy",
  resolveId: {
    filter: { id: /^@smithy\/core\/(checksum|serde|event-streams)$/ },
    handler: (id) => realpathSync(`node_modules/@smithy/core/dist-es/submodules/${basename(id)}/index.browser.js`),
  },
};

/** Commander loads child_process only to run other programs as commands, which Sworn has none of. */
const leanCommander = {
  name: "lean-commander",
  transform: {
    filter: { id: /commander\/lib\/command\.js$/ },
    handler: (code) => code.replace("require('node:child_process')", "undefined"),
  },
};

async function bundle(input, external, output) {
  const result = await build({
    input,
    platform: "node",
    // Some packages name a UMD file as their main one, and its requires cannot be followed.
    resolve: { mainFields: ["module", "main"] },
    // A peer may be absent, so a bundled library that needs one, as the MCP client does, gets a copy of its own.
    external: (id, importer) =>
      external.some(
        (name) => `${id}/`.startsWith(`${name}/`) && !(name in peerDependencies && importer?.includes("node_modules")),
      ),
    plugins: [portableSmithy, leanCommander, viteImportGlobPlugin({ root: process.cwd() })],
    // Without this, what a lazy chunk takes from an index file would load at start.
    treeshake: { moduleSideEffects: [{ test: /^(?!.*node_modules).*\.tsx?$/, sideEffects: false }] },
    // The command has no users of its exports, and spares a chunk by adding to them.
    preserveEntrySignatures: input.main ? "allow-extension" : "strict",
    checks: { ineffectiveDynamicImport: false },
    transform: { target: "node20.19" },
    output: { minify: { mangle: false, compress: false }, comments: false, ...output },
  });
  for (const chunk of result.output) for (const id of chunk.moduleIds ?? []) modules.add(id);
  return result.output[0].fileName;
}

for (const folder of ["cli", "lib", "assets"]) rmSync(`dist/${folder}`, { recursive: true, force: true });

const library = {
  index: "src/index.ts",
  plugin: "src/plugin/index.ts",
  verify: "src/verify/index.ts",
  testing: "src/testing/index.ts",
};
// The command carries its own zod, which loads far sooner than the package's many files.
const notZod = installed.filter((name) => name !== "zod");
const cjs = {
  format: "cjs",
  entryFileNames: "[name]-[hash].cjs",
  chunkFileNames: "[name]-[hash].cjs",
  dynamicImportInCjs: false,
  // V8 keeps ASCII source at a byte a character, and reads it sooner.
  charset: "ascii",
};

// Each file in scripts/assets builds something for dist/assets, and returns the ids of the modules in it.
const assets = existsSync("scripts/assets") ? readdirSync("scripts/assets") : [];
const [entry] = await Promise.all([
  bundle({ main: "src/hosts/cli/main.ts" }, notZod, { dir: "dist/cli", ...cjs }),
  bundle(library, installed, { dir: "dist/lib", format: "esm", minify: false }),
  ...assets.map(async (file) => {
    for (const id of (await (await import(`./assets/${file}`)).default("dist/assets")) ?? []) modules.add(id);
  }),
]);
writeFileSync("dist/sworn.cjs", readFileSync("src/hosts/cli/launcher.cjs", "utf8").replace("ENTRY", entry));
chmodSync("dist/sworn.cjs", 0o755);
writeFileSync("dist/THIRD-PARTY-LICENCES.txt", licenceNotices(modules));

if (process.argv.includes("--types")) {
  const options = [
    "--declaration",
    "--emitDeclarationOnly",
    "--noCheck",
    "--incremental",
    "false",
    "--tsBuildInfoFile",
    "null",
  ];
  rmSync("dist/types", { recursive: true, force: true });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...options, "--outDir", "dist/types"], {
    stdio: "inherit",
  });
}
