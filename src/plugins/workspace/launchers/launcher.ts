import type { Standing } from "../../../plugin/walls.ts";
import type { Plan } from "../plan.ts";

/** One way to raise a plan's walls. */
export interface Launcher {
  standing: Standing;
  /** Runs the rest of its line in new user and network namespaces, with loopback up. All of a session's commands join them. */
  holder?: string[];
  /** The words before a program that run it inside the walls. */
  wrap(plan: Plan): string[];
}

/** Finds a program that no command could have put there, or throws. */
export type Locate = (name: string) => string;

export const EVERY_WALL = { writes: true, reads: true, network: true, guards: true, processes: true };

/** Root owns these without any capability. */
export const KERNEL_CONTROLS = ["/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"];
