import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES, ROOT, tokensOf } from "./manual.ts";

const linksOf = (page: string) =>
  tokensOf(page, "link", "image")
    .filter(({ href }) => !/^\w+:/.test(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { page, href, anchor, target: path ? join(dirname(page), path) : page };
    });

/** As GitHub names them. */
const anchorsOf = (page: string) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every relative link and image leads to a file, and to a heading if it names one", () => {
  const broken = PAGES.flatMap(linksOf).filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test("the README's tables list every page of the manual, and the format's index lists its pages", () => {
  const tables = tokensOf("README.md", "table").map(({ raw }) => raw);
  const inSpec = linksOf("spec/README.md").map(({ target }) => target);
  const listed = (page: string) =>
    tables.join().includes(`](${page})`) || (/^spec/.test(page) && inSpec.includes(page));
  expect(PAGES.filter((page) => page !== "README.md" && !listed(page))).toEqual([]);
});

test("every file of the repository that a page names is there", () => {
  const missing = PAGES.flatMap((page) =>
    tokensOf(page, "codespan")
      .flatMap(({ text }) => text.split(" "))
      .filter((word) => /^(bench|examples|scripts|spec|\.ci|eval|test|src\/\w+)\/[a-z\d./-]*$/.test(word))
      .filter((path) => !["", ".test.ts"].some((ending) => existsSync(join(ROOT, path + ending))))
      .map((path) => `${page}: ${path}`),
  );
  expect(missing).toEqual([]);
});

test("no page installs the package by its name, which is not published", () => {
  const byName = /(npx|(npm|pnpm|yarn|pip) (i|install|add))( -\S+)* sworn/;
  expect(PAGES.filter((page) => byName.test(readFileSync(join(ROOT, page), "utf8")))).toEqual([]);
});
