import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The notice of every package that one of these bundled modules came from. */
export function licenceNotices(moduleIds) {
  const folders = new Set([...moduleIds].flatMap((id) => /^\/.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const holder =
      files.length || !author ? "" : `. Copyright ${author.name ?? author}, under the terms of that licence`;
    return [
      `${name} ${version} (${license})${holder}`,
      ...files.map((file) => readFileSync(join(folder, file), "utf8")),
    ].join("\n\n");
  });
  return notices.join(`\n\n${"-".repeat(80)}\n\n`);
}
