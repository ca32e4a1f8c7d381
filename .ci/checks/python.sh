#!/usr/bin/env bash
# The Python SDK, installed as a user installs it, against the built command.
set -euo pipefail

python3 -c 'import ensurepip' 2>/dev/null ||
  flock /var/tmp/apt.lock sh -c 'apt-get update -qq && apt-get install -qqy python3 python3-venv'
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
python3 -m venv "$venv"
"$venv/bin/pip" install -q ./python ruff==0.17.8 mypy==2.5.0 pytest==9.2.0

cd python
"$venv/bin/ruff" check .
"$venv/bin/ruff" format --check .
"$venv/bin/mypy" --strict
"$venv/bin/pytest" -q
