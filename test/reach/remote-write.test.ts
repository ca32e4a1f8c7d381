import { spawnSync } from "node:child_process";
import { chmodSync, linkSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { CONTROL } from "../../src/plugin/remote-control.ts";
import { scratch } from "../support/index.ts";

/** Writes a hard-linked file, where `dd` runs out of room after three bytes of each source that the pattern matches. */
function written(content: string, failing = "nothing") {
  const full = `for a; do case $a in of=*) printf XXX 1<>"\${a#of=}";; esac; done; echo No space left on device; exit 1`;
  const box = scratch({
    "d/a": "old bytes",
    "bin/dd": `#!/bin/bash\ncase $1 in ${failing}) ${full};; esac\nPATH=\${PATH#*:} exec dd "$@"`,
  });
  chmodSync(box.path("bin/dd"), 0o755);
  linkSync(box.path("d/a"), box.path("twin"));
  const { stdout } = spawnSync("bash", ["-c", CONTROL, "control", `test-${process.pid}-nobody`], {
    input: ["write", box.path("d/a"), content.length, content].join("\0"),
    env: { PATH: `${box.path("bin")}:${process.env.PATH}` },
  });
  const [said, status] = String(stdout).trimEnd().split(" ");
  return { box, status, said: atob(said), twin: box.read("twin"), left: readdirSync(box.path("d")) };
}

test.skipIf(process.platform !== "linux")("a remote file that is rewritten in place never loses its old bytes", () => {
  for (const content of ["", "new", "new and longer bytes"])
    expect(written(content)).toMatchObject({ status: "0", twin: content, left: ["a"] });
  expect(written("new bytes", "*[0-9]")).toMatchObject({ status: "1", twin: "old bytes", left: ["a"] });
  const { box, said, status } = written("new bytes", "*");
  expect([status, box.read(/old bytes are in .*\/(d\/.*)/.exec(said)?.[1] as string)]).toEqual(["1", "old bytes"]);
});
