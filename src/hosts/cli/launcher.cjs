#!/usr/bin/env node
// Loads the command's chunks with V8's compiled code from the last run. Node 20 has no such cache of its own.
const fs = require("node:fs");
const { Script } = require("node:vm");

const MONTH_MS = 30 * 24 * 3600 * 1000;
const { XDG_CACHE_HOME = "", HOME = "" } = process.env;
const cacheHome = XDG_CACHE_HOME.startsWith("/") ? XDG_CACHE_HOME : HOME.startsWith("/") && `${HOME}/.cache`;
const cacheFolder = cacheHome && `${cacheHome}/sworn/code`;
// The cache holds only the functions that ran, so each command has its own.
const command = /^[a-z]{1,12}$|^-p$/.test(process.argv[2] ?? "") ? process.argv[2] : "default";
const chunks = new Map();
const uncached = [];

function cachedCode(path) {
  try {
    return cacheFolder ? fs.readFileSync(path) : undefined;
  } catch {}
}

function load(id) {
  if (!id.startsWith("./")) return require(id);
  if (chunks.has(id)) return chunks.get(id).exports;
  const filename = `${__dirname}/cli/${id.slice(2)}`;
  // A chunk's name holds the hash of its content, so code is never taken for another build's.
  const cachePath = `${cacheFolder}/${id.slice(2)}-${command}-${process.version}-${process.arch}`;
  const source = `(function (exports, require, module, __filename, __dirname) {${fs.readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData: cachedCode(cachePath) });
  if (script.cachedDataRejected !== false) uncached.push({ script, cachePath });
  const chunk = { exports: {} };
  chunks.set(id, chunk);
  script.runInThisContext()(chunk.exports, Object.assign(load, require), chunk, filename, `${__dirname}/cli`);
  return chunk.exports;
}

process.on("exit", (status) => {
  if (status !== 0 || !cacheFolder || !uncached.length) return;
  try {
    fs.mkdirSync(cacheFolder, { recursive: true, mode: 0o700 });
    for (const { script, cachePath } of uncached) {
      // V8 trusts these bytes, so a file must be whole before it has its name.
      fs.writeFileSync(`${cachePath}.${process.pid}`, script.createCachedData(), { flush: true });
      fs.renameSync(`${cachePath}.${process.pid}`, cachePath);
    }
    for (const name of fs.readdirSync(cacheFolder)) {
      const path = `${cacheFolder}/${name}`;
      if (Date.now() - fs.statSync(path).mtimeMs > MONTH_MS) fs.rmSync(path);
    }
  } catch {
    // Without a cache, the next start is only slower.
  }
});

load("./ENTRY");
