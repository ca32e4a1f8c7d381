#!/usr/bin/env bash
# The fault matrix that judges harnesses from outside, where it lies beside the checkout.
set -euo pipefail
[ -f ../shared/rig/faults.mjs ] || { echo "There is no fault matrix beside this checkout."; exit 0; }
PRODUCT="node $PWD/dist/sworn.cjs" node ../shared/rig/faults.mjs --only sworn
