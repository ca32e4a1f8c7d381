import { availableParallelism } from "node:os";

// test/extended needs more than Node and git. The scripts in .ci/checks run it, with SWORN_EXTENDED set.
export default {
  test: {
    include: ["test/**/*.test.ts"],
    exclude: process.env.SWORN_EXTENDED ? [] : ["test/extended/**"],
    // Most tests wait on other processes, so more run at once than there are cores to spare.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
};
