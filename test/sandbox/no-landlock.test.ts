// The same walls on a kernel without Landlock.
import { vi } from "vitest";
import "./walls.test.ts";

vi.mock("@deepseek-ai/node-addon-landlock-run", () => ({ launcherPath: () => "/bin/false" }));
