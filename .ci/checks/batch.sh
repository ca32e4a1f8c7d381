#!/bin/bash
# The PostgreSQL store, and batches on a real Temporal server while workers and servers fail.
set -euo pipefail

servers=/var/tmp/sworn-fleet
export PATH="$PATH:$servers/bin"
command -v temporal >/dev/null && command -v initdb >/dev/null ||
  micromamba create -qy -p "$servers" -c conda-forge temporalio-cli=1.7 postgresql=18
SWORN_EXTENDED=1 npx vitest run test/extended/batch --maxWorkers=1
