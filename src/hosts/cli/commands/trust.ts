import { rmSync } from "node:fs";
import { relative } from "node:path";
import type { Command } from "commander";
import type { Paths } from "../../../plugin/index.ts";
import { replaceFile } from "../../../plugin/own-file.ts";
import { proposeGrant } from "../../../profiles/grant.ts";
import { projectPlace, projectPlaces } from "../../../profiles/places.ts";
import { Project } from "../../../profiles/project.ts";
import { rowsOf } from "../../../settings/describe.ts";
import { withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";
import { placeOf, shown } from "../show-settings.ts";

type Flags = { cd?: string; dryRun?: boolean; revoke?: boolean };

async function trust(project: Project, paths: Paths, { dryRun }: Flags): Promise<void> {
  const { grant, layers } = await proposeGrant(project, paths);
  // A line break in a name could otherwise pass for another line of the list.
  const line = (text: string) => print(`  ${text.replaceAll("\n", "\\n")}`);
  print(`${grant.base} would set and run:`);
  for (const { setting, value } of rowsOf(layers)) line(`${setting} = ${await shown(value, paths)}`);
  // A package is one line, however many of its files are used.
  const lines = Object.keys(grant.files).map((path) => {
    const name = relative(grant.base, path).replace(/^(.*node_modules\/(@[^/]+\/)?[^/]+)\/.*/, "$1");
    const kind = project.plugins.includes(path) ? "plugin" : grant.scripts.includes(path) ? "script" : "file";
    return `${kind} ${name}${project.changed.includes(path) ? " (changed)" : ""}`;
  });
  for (const text of new Set(lines)) line(text);
  if (dryRun) return print(project.trusted ? "This is trusted." : "This is not trusted. To trust it, run: sworn trust");
  replaceFile(project.grantFile, JSON.stringify(grant));
  print("Trusted, until any of these files changes. To take it back, run: sworn trust --revoke");
}

export default function (command: Command): void {
  withFolderFlag(command)
    .description("list the project's settings, plugins, hooks and MCP servers, and trust that content")
    .option("--dry-run", "only list them")
    .option("--revoke", "stop trusting the project")
    .action(async (flags: Flags) => {
      const { cwd, paths } = placeOf(flags.cd);
      const places = projectPlaces(cwd);
      if (flags.revoke) {
        for (const place of [...places, projectPlace(cwd)])
          rmSync(new Project(place, paths).grantFile, { force: true });
        return print("The project is not trusted now.");
      }
      if (!places.length)
        print(`There is nothing to trust: ${cwd} has no .sworn/config.jsonc, .sworn/plugins or .mcp.json.`);
      for (const place of places) await trust(new Project(place, paths), paths, flags);
    });
}
