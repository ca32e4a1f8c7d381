#!/bin/bash
# `sworn web` and the exported page, in a real Chromium.
set -euo pipefail

command -v chromium >/dev/null ||
  flock /var/tmp/apt.lock sh -c 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qqy chromium'
SWORN_EXTENDED=1 npx vitest run test/extended/web --maxWorkers=1
