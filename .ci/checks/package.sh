#!/usr/bin/env bash
# The package as a user gets it: packed, and from a git URL. It needs only npm's registry.
set -euo pipefail
SWORN_EXTENDED=1 npx vitest run test/extended/package
