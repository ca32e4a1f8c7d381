import { codeOf } from "../core/errors.ts";

interface Binding {
  tryLock(fd: number, offset: number, length: number, exclusive: boolean): void;
}

// The package's own loader takes 7 ms to find this file, which is as long as all the rest of a start.
// Its version is pinned, so the path holds.
const BINDING = `fs-native-extensions/prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`;
let binding: Binding | undefined;

/** Locks a file that is open for writing, until it is closed or this process dies. False if another holds it. */
export function tryLock(fd: number): boolean {
  binding ??= require(BINDING) as Binding;
  try {
    binding.tryLock(fd, 0, 0, true);
    return true;
  } catch (error) {
    if (codeOf(error) === "EAGAIN") return false;
    throw error;
  }
}

/** Whether the process that left a file behind still lives. Another user's counts too. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}
