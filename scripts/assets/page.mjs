// The page that verifies itself, with no bundle in it yet.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "rolldown";
import { licenceNotices } from "../licences.mjs";

const ICON = encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><circle cx="16" cy="16" r="15" fill="#9c3d2e"/><path d="m10 16.5 4.2 4.2 8-9" fill="none" stroke="#fff" stroke-width="3"/></svg>',
);
const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** One file, whose content policy admits its own script and style and nothing else. */
export async function buildDocument({ file, title, input, styles, connect }) {
  const { output } = await build({
    input,
    platform: "browser",
    write: false,
    resolve: { mainFields: ["module", "main"] },
    transform: { target: "es2023" },
    treeshake: { moduleSideEffects: [{ test: /^(?!.*node_modules).*\.ts$/, sideEffects: false }] },
    checks: { ineffectiveDynamicImport: false },
    output: { format: "esm", codeSplitting: false, minify: true, comments: false },
  });
  const [{ code, moduleIds }] = output;
  // Either of these would change where the HTML parser thinks that the script ends.
  const inert = (text) => text.replace(/<\/(?=script)/gi, "<\\/").replaceAll("<!--", "<!\\x2d-");
  const script = inert(code);
  const style = ["components/base.css", "components/record.css", styles]
    .map((name) => readFileSync(`src/hosts/${name}`, "utf8").replaceAll("\r\n", "\n"))
    .join("");
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "img-src blob: data:",
    `connect-src ${connect}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(
    file,
    `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta http-equiv="X-DNS-Prefetch-Control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta name="referrer" content="no-referrer">
<title>${title}</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
<style>${style}</style>
<div id="root"></div>
<noscript>This page needs JavaScript.</noscript>
<script type="module">${script}</script>
<script type="text/plain" id="licences">${inert(licenceNotices(new Set(moduleIds)))}</script>
`,
  );
  return moduleIds;
}

export default (folder) =>
  buildDocument({
    file: `${folder}/page.html`,
    title: "Sworn session record",
    input: "src/hosts/page/main.tsx",
    styles: "page/page.css",
    connect: "'none'",
  });
