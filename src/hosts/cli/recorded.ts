import { type BlobRef, codeOf, fold, primitives, readBlob } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { readSound } from "../audit/stored.ts";

/** A session's checked record, with the file changes of a turn that crashed. It is otherwise only read. */
export async function recordedSession(agent: Agent, wanted: string | undefined) {
  const { id } = await agent.read(wanted);
  const read = async () => {
    const sound = await agent.withSeams((seams) => readSound(seams.use("store"), id));
    return { ...sound, state: fold(sound.events), readBlob: (ref: BlobRef) => readBlob(primitives, sound.blobs, ref) };
  };
  const session = await read();
  if (![...session.state.lanes.values()].some(({ turn }) => turn)) return session;
  try {
    await (await agent.open(id)).close();
  } catch (error) {
    if (codeOf(error) !== "locked") throw error; // It has not crashed, and is at work.
  }
  return read();
}
