// Raises the sandbox around a scratch project and tries each wall, on files and a server made for the purpose.
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Draft, type Paths, pathsFrom, type Session } from "../../plugin/index.ts";
import { shellQuote } from "../../plugin/shells.ts";
import type { Standing } from "../../plugin/walls.ts";
import { acceptance } from "./launchers/choose.ts";
import { Machine } from "./machine.ts";
import type { Context } from "./site.ts";
import { LocalWorkspace } from "./view.ts";

export interface Checkup {
  standing?: Standing;
  /** Why better launchers were passed over. */
  refusals: string[];
  /** What should be so, and whether it was. */
  trials: Record<string, boolean>;
}

function put(path: string, text = ""): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, text);
}

export const acceptLandlockAlone = (paths: Paths): void => put(acceptance(paths));

/** Throws a `sandbox` error if there is none. */
export async function checkup(user: Paths, PATH: string | undefined): Promise<Checkup> {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "sworn-doctor-")));
  const [cwd, env] = [join(top, "project"), { PATH, HOME: top }];
  const paths = pathsFrom(env);
  put(join(cwd, ".git/config"));
  put(join(top, ".ssh/dummy"), "dummy");
  if (existsSync(acceptance(user))) acceptLandlockAlone(paths);

  let standing: Standing | undefined;
  const append = ({ body }: Draft<"workspace.walls">) => {
    standing = body;
  };
  const session = { blobs: { outputDir: join(paths.data, "output") }, main: { append }, commit() {}, notice() {} };
  const host: Context = {
    cwd,
    env,
    paths,
    settings: {},
    find: () => undefined,
    session: () => session as unknown as Session,
  };
  const machine = new Machine(host);
  const workspace = LocalWorkspace.open(host, async () => machine);
  const works = async (command: string) => {
    const exit = await workspace.exec(command, { timeoutMs: 20_000, onOutput() {} });
    return exit.ended === "exit" && exit.code === 0;
  };
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  const ownServer = `const s = net.createServer().listen(0, "127.0.0.1", () => net.connect(s.address().port, "127.0.0.1", process.exit))`;
  try {
    await once(server, "listening");
    const trials = {
      "the workspace and a temp folder can be written": await works(`touch file "$TMPDIR/file"`),
      "nothing else can be written": !(await works("touch ../outside")),
      "credential files cannot be read": !(await works("cat ~/.ssh/dummy")),
      "git's settings cannot be changed": !(await works("echo >>.git/config")),
      "the machine's network is out of reach": !(await works(
        `: >/dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`,
      )),
      "a test's own server works": await works(`${shellQuote(process.execPath)} -e ${shellQuote(ownServer)}`),
    };
    return { standing, refusals: machine.refusals, trials };
  } finally {
    server.close();
    await machine.close();
    rmSync(top, { recursive: true, force: true });
  }
}
