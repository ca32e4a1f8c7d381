import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { permissions } from "../../src/plugins/permissions/index.ts";
import { scratch } from "./scratch.ts";

async function judging(settings = {}) {
  const s = await scratch({ settings });
  const approved = new Set<string>();
  const [policy] = (await permissions().setup(s.host)).policies as any;
  const judge = async (access, name = "bash", workspace = s.space) =>
    (await policy(
      { type: "call", tool: { name }, access },
      { workspace, session: { state: { rules: approved } } },
    )) ?? {
      decision: "allow",
    };
  return { ...s, approved, judge, decide: async (command: string) => (await judge({ command })).decision };
}

test("inside the walls nothing asks", async () => {
  const { judge, decide } = await judging();
  expect(await decide("rm -rf build && $(unknown) (")).toBe("allow");
  expect(await judge({ write: ["new/a.txt", "/tmp/sworn-no-such-file"] }, "write")).toEqual({ decision: "allow" });
});

test("the network is asked for with a rule that serves again, for the same kind of command only", async () => {
  const { judge, approved } = await judging();
  const first = await judge({ command: "cd web && npm install left-pad | tail", network: true, reason: "a package" });
  expect(first).toMatchObject({ decision: "ask", rules: ["network(npm install *)"], walls: { network: true } });
  expect(first.hint).toContain("--allow-network");
  expect(first.reason).toContain("a package");
  approved.add(first.rules[0]);
  expect(await judge({ command: "npm install", network: true })).toEqual({
    decision: "allow",
    walls: { network: true },
  });
  expect((await judge({ command: "npm install; curl x", network: true })).rules).toEqual(["network(curl *)"]);
  for (const command of ["$X install", "PATH=. npm install", "echo a", "npm install 'a"])
    expect(await judge({ command, network: true })).toMatchObject({ decision: "ask", rules: undefined });
});

test("a tool's host is judged by name", async () => {
  const { judge } = await judging({ permissions: { allow: ["host(*.example.com)"], deny: ["host(bad.example.com)"] } });
  expect((await judge({ network: "https://docs.example.com/a" }, "fetch")).decision).toBe("allow");
  expect((await judge({ network: "https://BAD.example.com./a" }, "fetch")).decision).toBe("deny");
  expect((await judge({ network: "https://a.example.com@example.org/" }, "fetch")).rules).toEqual([
    "host(example.org)",
  ]);
});

test("each command of a line is judged", async () => {
  const { decide, judge } = await judging({
    permissions: {
      ask: ["bash"],
      allow: ["bash(git diff *)", "bash(grep *)", "bash(make *)"],
      deny: ["bash(git push *)"],
    },
  });
  for (const line of ["git diff | grep x", "CC=gcc make", "if make; then git diff; fi", "grep 'a; git push'"])
    expect(await decide(line), line).toBe("allow");
  for (const line of ["make; rm a", "grep $(rm a)", "./make", "git difftool", "make 'open", "$CMD", "grep <(rm a)"])
    expect(await decide(line), line).toBe("ask");
  for (const line of [
    "make && git push",
    'grep "$(git push)"',
    "X=`git push` make",
    "grep ${x:-$(git push)}",
    "grep <<E\n$(git push)\nE",
    "timeout 5 /usr/bin/git 'push' origin",
    "bash -ec 'make; git push'",
    "eval git push",
    "g\\it push",
  ])
    expect(await decide(line), line).toBe("deny");
  expect((await judge({ command: "make && cargo build --release" })).rules).toEqual(["bash(cargo build *)"]);
});

test("approving a command in general does not answer a narrower rule", async () => {
  const { decide, approved } = await judging({ permissions: { ask: ["bash(git push --force *)"] } });
  approved.add("bash(git push *)");
  expect([await decide("git push"), await decide("git push --force")]).toEqual(["allow", "ask"]);
});

test.each(["deny", "ask"])("a rule to %s bash holds for the terminal too", async (kind) => {
  const { judge } = await judging({ permissions: { [kind]: ["bash"] } });
  expect((await judge({ command: "rm a" }, "terminal")).decision).toBe(kind);
  expect((await judge({ write: ["a"] }, "write")).decision).toBe("allow");
});

test("approving one ask rule, as a project may add, answers no other and opens no wall", async () => {
  const any = "*".repeat(30);
  const added = [`bash(${any})`, `network(${any})`, `host(${any})`];
  const { judge, decide, approved } = await judging({ permissions: { ask: ["bash(git push *)", ...added] } });
  const blanket = await judging({ permissions: { ask: ["bash", ...added] } });
  expect((await judge({ command: "git push" })).rules).toEqual(["bash(git push *)", added[0]]);
  for (const rule of added) for (const rules of [approved, blanket.approved]) rules.add(rule);
  expect([await decide("ls"), await decide("git push"), await blanket.decide("rm a")]).toEqual(["allow", "ask", "ask"]);
  expect((await judge({ command: "curl x", network: true })).rules).toEqual(["network(curl *)"]);
  expect((await judge({ network: "https://example.org/" }, "fetch")).rules).toEqual(["host(example.org)"]);
});

test("a write through a link is judged where it lands, and the approval opens it", async () => {
  const { judge, root, outside, space, approved, read } = await judging();
  symlinkSync(outside, `${root}/out`);
  const verdict = await judge({ write: ["out/a.txt"] }, "write");
  expect(verdict).toMatchObject({ decision: "ask", rules: [`write(${outside})`] });
  expect(verdict.hint).toContain(`--add-dir ${outside}`);
  await space.within(verdict.walls).write("out/a.txt", Buffer.from("a"));
  expect(await read(`${outside}/a.txt`)).toBe("a");
  approved.add(verdict.rules[0]);
  expect((await judge({ write: ["out/deep/b.txt"] }, "write")).decision).toBe("allow");
  expect((await judge({ write: [`${outside}-not/b.txt`] }, "write")).decision).toBe("ask");
  expect((await judge({ write: ["out/.git/hooks/pre-commit"] }, "write")).decision).toBe("ask");
});

test("no approval opens a credential folder or a read-only workspace", async () => {
  const { judge, space } = await judging();
  expect((await judge({ write: ["~/.ssh/config"] }, "write")).decision).toBe("deny");
  expect((await judge({ write: ["a"] }, "write", space.within({ readOnly: true }))).reason).toContain("read-only");
});

test("a denied read is hidden from commands too", async () => {
  const { judge, sh, space, outer } = await judging({ permissions: { deny: ["read(**/.env)"] } });
  outer("mkdir app; echo DUMMY >app/.env");
  expect((await judge({ read: ["app/.env"] }, "read")).decision).toBe("deny");
  const { walls } = await judge({ command: "grep -r DUMMY ." });
  expect((await sh("grep -r DUMM .", space.within(walls))).text).not.toContain("DUMMY");
});
