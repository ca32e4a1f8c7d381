// The one way for the harness itself to run git. It runs outside the sandbox, so nothing that a project configures may
// run with it: no monitor, hook, filter, diff or merge driver, pager, signer or transport.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { codeOf, SwornError } from "../core/errors.ts";

export interface GitOptions {
  cwd: string;
  input?: string | Uint8Array;
  /** Such as `GIT_DIR`, `GIT_INDEX_FILE` or an author. No `GIT_` variable of the harness's own is passed on. */
  env?: Record<string, string>;
  config?: Record<string, string>;
  signal?: AbortSignal;
}

export interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

const OFF = {
  "core.fsmonitor": "",
  "core.hooksPath": "/dev/null",
  "core.alternateRefsCommand": "true",
  "commit.gpgSign": "false",
  "tag.gpgSign": "false",
  "log.showSignature": "false",
  "merge.verifySignatures": "false",
  "gpg.program": "false",
  "gpg.ssh.program": "false",
  "gpg.x509.program": "false",
  "submodule.recurse": "false",
  "diff.submodule": "short",
  "status.submoduleSummary": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
};

/** Settings with a name of the project's choosing in the middle, and what switches each off. */
const NAMED: Record<string, Record<string, string>> = {
  filter: { clean: "", smudge: "", process: "", required: "false" },
  merge: { driver: "false" },
  diff: { textconv: "cat" },
  hook: { enabled: "false" },
};

/** These touch neither the work tree nor a ref, so they need no look at the settings first. */
const PLAIN = /^(rev-parse|rev-list|ls-tree|merge-base|config|commit-tree|mktree|for-each-ref|show-ref|version)$/;
const DIFFS = /^(diff(-tree|-index|-files)?|log|show)$/;

async function run(args: string[], options: GitOptions, config: Record<string, string>): Promise<GitResult> {
  const { execFile } = await import("node:child_process");
  const settings = Object.entries({ ...options.config, ...config });
  const env = Object.fromEntries([
    ...Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_")),
    // A relative folder, or one that npm adds, would find a `git` of the project's.
    [
      "PATH",
      process.env.PATH?.split(":")
        .filter((folder) => /^\/(?!.*node_modules)/.test(folder))
        .join(":"),
    ],
    ...Object.entries({
      LC_ALL: "C",
      GIT_EDITOR: "true",
      GIT_SEQUENCE_EDITOR: "true",
      GIT_OPTIONAL_LOCKS: "0",
      ...options.env,
    }),
    ["GIT_ALLOW_PROTOCOL", "none"],
    // Unlike -c, these take a name with "=" in it.
    ["GIT_CONFIG_COUNT", String(settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]);
  // Git before 2.31 ignores those variables, and refuses this option, which came with them.
  const first = ["--no-pager", "--config-env=protocol.allow=SWORN_NEVER"];
  const { cwd, signal, input } = options;
  return new Promise((resolve, reject) => {
    const how = { cwd, env: { ...env, SWORN_NEVER: "never" }, signal, encoding: "buffer", maxBuffer: 2 ** 30 } as const;
    const child = execFile("git", [...first, ...args], how, (error, stdout, stderr) => {
      if (!error || typeof error.code === "number")
        return resolve({ code: Number(error?.code ?? 0), stdout, stderr: String(stderr) });
      if (codeOf(error) !== "ENOENT") return reject(error);
      reject(
        new SwornError(
          "unavailable",
          `Cannot run git in ${cwd}. Check that the folder exists and that git 2.31 or later is installed.`,
        ),
      );
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Overrides for the named settings of a repository, and of its submodules, which git looks into for changes. */
async function namedOff(options: GitOptions, depth = 0): Promise<Record<string, string>> {
  const quiet = { ...options, input: undefined };
  const [names, index] = await Promise.all([
    run(["config", "-z", "--name-only", "--get-regexp", `^(${Object.keys(NAMED).join("|")})\\..*\\.`], quiet, OFF),
    run(["ls-files", "-z", "--stage", ":/"], quiet, OFF),
  ]);
  if (depth > 16 || String(names.stdout).includes("\ufffd"))
    throw new SwornError(
      "invalid",
      `The git settings in ${options.cwd} cannot be made safe, so git was not run there.`,
    );
  const off: Record<string, string> = {};
  for (const name of String(names.stdout).split("\0").filter(Boolean))
    for (const [key, value] of Object.entries(NAMED[name.split(".")[0] ?? ""] ?? {}))
      off[name.replace(/[^.]*$/, key)] = value;
  for (const [, path = ""] of String(index.stdout).matchAll(/(?<=^|\0)160000 \w+ \d\t([^\0]+)/g)) {
    const cwd = join(options.cwd, path);
    if (existsSync(join(cwd, ".git"))) Object.assign(off, await namedOff({ cwd, signal: options.signal }, depth + 1));
  }
  return off;
}

/** `args` starts with the subcommand. A failure of git is a result. Files are taken as they are on disk, unfiltered. */
export async function tryGit([command = "", ...rest]: string[], options: GitOptions): Promise<GitResult> {
  if (command.startsWith("-"))
    throw new SwornError("usage", `git's first argument must be its subcommand, not ${command}. Use env or config.`);
  const named = PLAIN.test(command) ? {} : await namedOff(options);
  const flags = DIFFS.test(command) ? ["--no-ext-diff", "--no-textconv"] : [];
  return run([command, ...flags, ...rest], options, { ...named, ...OFF });
}

/** Git's output without its last line end. A failure is thrown. */
export async function git(args: string[], options: GitOptions): Promise<string> {
  const { code, stdout, stderr } = await tryGit(args, options);
  if (code)
    throw new SwornError("unavailable", `git ${args[0]} failed in ${options.cwd}: ${stderr.trim() || `exit ${code}`}`);
  return String(stdout).replace(/\n$/, "");
}
