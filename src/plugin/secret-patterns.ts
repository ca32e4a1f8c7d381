// secretlint's rules, run without its engine, whose profiler keeps every mark for the life of the process.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Range } from "./secrets.ts";

/** The part of secretlint's rule interface that its scanners use. */
interface Scanner {
  meta: { id: string };
  create(
    context: {
      createTranslator(): (id: string, data?: Record<string, string>) => Record<string, string>;
      report(found: { message: Record<string, string>; range: Range }): void;
    },
    options: object,
  ): { file?(source: { content: string; filePath: string; ext: string }): unknown };
}

// A comment in a file must not switch masking off, and the Google rule reads files from the disk.
const scanners = (rules as unknown as Scanner[]).filter(({ meta }) => !/(filter-comments|gcp)$/.test(meta.id));

/** Shapes that the preset lacks. The secret is the first group. */
const MORE = [
  /\b(AIza[\w-]{35}|sk-(?:ant|or|proj)-[\w-]{40,400}|sk-[\da-f]{32}|(?:gsk_|xai-|hf_|[rs]k_live_)[A-Za-z\d]{24,200}|glpat-[\w.-]{20,200})(?![\w-])/dg,
  /_authToken=["']?([\w+/=.-]{20,2000})/dg,
  // A private key that is cut short, as by `head`.
  /PRIVATE KEY-----\s{1,9}((?:[A-Za-z\d+/=]{60,80}\s{1,9}){0,200}[A-Za-z\d+/=]{60,80})/dg,
];
const STAND_IN = /x{8}|0{12}|example|your[-_]/i;
const LOGIN = /^((?:jdbc:)?[\w+]+:\/\/[^/:@]+:)([^/@]+)@([\w.-]*)/;
const NO_PASSWORD = /^(pass|passwd|pwd|secret|token|<[\w -]+>|\[[\w -]+\])$/i;
const TEST_HOST =
  /^[^.]*$|^host\.docker\.internal$|^127\.|^0\.0\.0\.0$|(^|\.)example\.\w+$|\.(test|local|localhost|invalid|example)$/;

export async function byPattern(text: string): Promise<Range[]> {
  const found: Range[] = [];
  const add = (value: string, at: number) => {
    const [, before, password, host = ""] = LOGIN.exec(value) ?? [];
    if (before && password) {
      if (!TEST_HOST.test(host) && !NO_PASSWORD.test(password))
        found.push([at + before.length, at + before.length + password.length]);
    } else if (value.length > 200 || (value.length >= 20 && !STAND_IN.test(value))) {
      found.push([at, at + value.length]);
    }
  };
  const context: Parameters<Scanner["create"]>[0] = {
    createTranslator: () => (_, data) => data ?? {},
    // The range that the AWS rule reports starts at the variable's name, so the value is looked for from there.
    report({ message, range: [start, end] }) {
      const value = Object.values(message).find((part) => part.length === end - start) ?? text.slice(start, end);
      add(value, text.indexOf(value, start));
    },
  };
  for (const scanner of scanners) await scanner.create(context, {}).file?.({ content: text, filePath: "", ext: "" });
  for (const match of MORE.flatMap((pattern) => [...text.matchAll(pattern)])) {
    add(match[1] ?? "", match.indices?.[1]?.[0] ?? 0);
  }
  return found;
}
