// `sworn rpc`: sessions for a program in any language.
import { ErrorCodes, ResponseError } from "vscode-jsonrpc/node";
import { codeOf, messageOf } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { connectionOn } from "./connection.ts";
import { InvalidParams, METHODS } from "./methods.ts";
import { Peer } from "./peer.ts";
import type { Stdio } from "./stdio.ts";

const APPLICATION_ERROR = 1;

async function handle(name: string, params: unknown, peer: Peer): Promise<unknown> {
  const method = Object.hasOwn(METHODS, name) && METHODS[name];
  if (!method) return new ResponseError(ErrorCodes.MethodNotFound, `There is no method ${name}.`);
  try {
    return (await method(params ?? {}, peer)) ?? null;
  } catch (error) {
    if (error instanceof InvalidParams) return new ResponseError(ErrorCodes.InvalidParams, error.message);
    return new ResponseError(APPLICATION_ERROR, messageOf(error), { code: codeOf(error) });
  } finally {
    peer.flush(); // so that a turn's updates all come before its result
  }
}

/** Resolves once the input has ended and every session is closed. */
export async function serveRpc(agent: Agent, stdio: Stdio): Promise<void> {
  const { connection, read, answered } = connectionOn(stdio);
  const peer = new Peer(agent, connection);
  connection.onRequest((method, params) => handle(method, params, peer));
  connection.onNotification((method, params) => void handle(method, params, peer));
  await read();
  await peer.leave();
  await answered();
}
