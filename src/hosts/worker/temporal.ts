import { messageOf, SwornError } from "../../plugin/index.ts";
import { withPeers } from "../../plugin/peers.ts";
import type { Database } from "../../plugins/postgres/database.ts";
import type { FleetFlags } from "./flags.ts";

const PACKAGES = ["@temporalio/activity", "@temporalio/client", "@temporalio/worker", "@temporalio/workflow", "pg"];

export const withTemporal = <T>(load: () => Promise<T>): Promise<T> => withPeers("Running on Temporal", PACKAGES, load);

export const placeOf = ({ namespace = "default", queue = "sworn" }: FleetFlags) => ({ namespace, taskQueue: queue });

export function requireDatabase(database: Database | undefined): Database {
  if (database) return database;
  throw new SwornError("usage", "Workers keep their sessions in PostgreSQL. Name the database with --postgres URL.");
}

export function dial<T>(
  { temporal: address = "localhost:7233" }: FleetFlags,
  connect: (options: { address: string; apiKey?: string; tls: boolean }) => Promise<T>,
): Promise<T> {
  const apiKey = process.env.TEMPORAL_API_KEY || undefined;
  return connect({ address, apiKey, tls: apiKey !== undefined }).catch((cause) => {
    const remedy = "Check the address, or start one with: temporal server start-dev";
    throw new SwornError("unavailable", `Cannot reach Temporal at ${address}: ${messageOf(cause)}. ${remedy}`);
  });
}
