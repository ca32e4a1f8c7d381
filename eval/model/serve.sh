#!/usr/bin/env bash
# Serves what fetch.sh put in DIR on loopback, as the model "small". More flags go to llama-server, and win over these.
set -euo pipefail
dir=${1:?Usage: serve.sh DIR [FLAGS...]}
exec "$dir/server/bin/llama-server" --model "$dir/model.gguf" --alias small --host 127.0.0.1 \
  --threads 1 --parallel 1 --ctx-size 2048 --n-predict 48 --temp 0 \
  --jinja --chat-template-file "$(dirname "$0")/tools.jinja" "${@:2}"
