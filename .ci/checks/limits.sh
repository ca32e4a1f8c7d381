#!/usr/bin/env bash
# Passes each limit in docs/limits.md that can be reached in seconds, with a capped heap and a deadline.
set -euo pipefail
NODE_OPTIONS=--max-old-space-size=400 SWORN_EXTENDED=1 npx vitest run test/extended/limits
