// `sworn worker`: takes tasks from Temporal until it is told to stop.
import { assetPath } from "../../plugin/assets.ts";
import { messageOf, SwornError } from "../../plugin/index.ts";
import { postgresStore } from "../../plugins/postgres/index.ts";
import { Agent } from "../../sdk/agent.ts";
import { type AgentFlags, settingsFrom } from "../cli/flags.ts";
import { warn } from "../cli/output.ts";
import { onInterrupt } from "../cli/signals.ts";
import { Board } from "./board.ts";
import { CONCURRENCY, type FleetFlags } from "./flags.ts";
import { dial, placeOf, requireDatabase, withTemporal } from "./temporal.ts";

export async function runWorker(flags: AgentFlags & FleetFlags): Promise<void> {
  const { NativeConnection, Runtime, DefaultLogger, Worker } = await withTemporal(() => import("@temporalio/worker"));
  const { activitiesAt } = await withTemporal(() => import("./activity.ts"));
  const settings = await settingsFrom(flags);
  const plugins = flags.postgres ? [postgresStore(flags.postgres)] : [];
  const { database, signer } = await new Agent(settings, { cwd: flags.cd, plugins }).withSeams(async (seams) => ({
    database: requireDatabase(seams.find("database")),
    signer: seams.use("signer"),
  }));
  const board = new Board(database);
  await board.enrol(signer.key);

  Runtime.install({ logger: new DefaultLogger("ERROR"), shutdownSignals: [] });
  const connection = await dial(flags, (options) => NativeConnection.connect(options));
  const concurrency = flags.concurrency ?? CONCURRENCY;
  const place = placeOf(flags);
  const worker = await Worker.create({
    connection,
    ...place,
    workflowsPath: assetPath("temporal-workflow.js"),
    activities: activitiesAt({ board, settings, plugins, trusted: signer.trusted }),
    maxConcurrentActivityTaskExecutions: concurrency,
    // A cancellation arrives as the answer to a heartbeat.
    maxHeartbeatThrottleInterval: "2 seconds",
    // Histories are a few events long. With no cache, no workflow waits for the worker that last had it.
    maxCachedWorkflows: 0,
  }).catch((cause) => {
    throw new SwornError("unavailable", `Cannot take tasks from Temporal: ${messageOf(cause)}`, { cause });
  });
  onInterrupt(() => worker.shutdown());
  warn(`Taking up to ${concurrency} tasks from the queue ${place.taskQueue}, and signing as ${signer.key}`);
  await worker.run();
  await connection.close();
}
