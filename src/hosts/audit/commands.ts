// `/verify` and `/export`, for the hosts that take commands.
import type { Host, Plugin } from "../../plugin/index.ts";

const machineOf = (host: Host) => ({ paths: host.paths, store: host.use("store") });
const EMPTY = "Nothing has been recorded yet.";

export const audit = (): Plugin => ({
  name: "audit",
  setup: (host) => ({
    commands: [
      {
        name: "verify",
        description: "Check this session's record",
        async run(_args, session) {
          if (!session.head) return EMPTY;
          await session.commit();
          const { ownTrust, verifyStored } = await import("./local.ts");
          const { present } = await import("./check.ts");
          const repository = await (await import("./repository.ts")).openRepository(host.cwd, undefined);
          const report = await verifyStored(machineOf(host), session.id, ownTrust(host), repository);
          return present(report, { required: [] }).text;
        },
      },
      {
        name: "export",
        usage: "[file]",
        description: "Write this session as a bundle for an auditor",
        async run(args, session) {
          if (!session.head) return EMPTY;
          await session.commit();
          const { exportTo } = await import("./export.ts");
          const options = { out: args.trim() || undefined, cwd: host.cwd, withhold: [], flows: host.find("flows") };
          return exportTo(machineOf(host), session.id, {
            ...options,
            secrets: host.find("credentials")?.secrets() ?? [],
          });
        },
      },
    ],
  }),
});
