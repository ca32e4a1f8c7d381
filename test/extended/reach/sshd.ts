import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A real sshd behind a loopback port, with its own keys and settings. Returns the `workspace` setting for it. */
export async function sshd(box, PATH = "/usr/bin:/bin") {
  const [folder, root] = [join(box.root, "ssh"), join(box.root, "far away")];
  for (const path of [folder, root]) mkdirSync(path);
  const at = (name: string) => join(folder, name);
  for (const key of ["host", "user"]) execFileSync("ssh-keygen", ["-qt", "ed25519", "-N", "", "-f", at(key)]);
  writeFileSync(at(".profile"), `echo Welcome; PATH=${PATH}\n`);
  const settings = `HostKey ${at("host")}\nAuthorizedKeysFile ${at("user.pub")}\nStrictModes no\nPasswordAuthentication no`;
  writeFileSync(at("sshd_config"), `${settings}\nSetEnv HOME=${folder}\n`);

  // The test holds the port and hands each connection to `sshd -i`, so no other program can take it first.
  const connections = new Set<any>();
  const server = createServer((socket) => {
    const child = spawn("/usr/sbin/sshd", ["-i", "-f", at("sshd_config"), "-E", at("log")]);
    socket.setNoDelay().pipe(child.stdin.on("error", () => {}));
    child.stdout.pipe(socket);
    connections.add(socket.on("error", () => {}).on("close", () => child.stdin.end()));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const cut = () => {
    for (const socket of connections) socket.destroy();
  };
  onTestFinished(() => void server.close());
  const { port } = server.address() as any;
  writeFileSync(at("known"), `[127.0.0.1]:${port} ${execFileSync("cat", [at("host.pub")])}`);
  const client = `HostName 127.0.0.1\nPort ${port}\nUser ${userInfo().username}\nIdentityFile ${at("user")}\nIdentitiesOnly yes`;
  writeFileSync(at("config"), `${client}\nUserKnownHostsFile ${at("known")}\n`);
  return { cut, at, workspace: { type: "ssh" as const, host: "far", root, args: ["-F", at("config")] } };
}
