#!/usr/bin/env bash
# Installs llama.cpp in DIR, and converts a model from Hugging Face to DIR/model.gguf. Needs micromamba.
set -euo pipefail
dir=${1:?Usage: fetch.sh DIR [MODEL]}
model=${2:-HuggingFaceTB/SmolLM2-135M-Instruct}

install() { micromamba create --quiet --yes --channel conda-forge --prefix "$dir/$1" "${@:2}"; }
install server 'llama.cpp=9222=cpu*'
# The package of the server's version leaves the converter out.
install converter --no-deps 'llama.cpp=8646=cpu*'
install python python=3.12 'pytorch=*=cpu*' transformers sentencepiece pip
"$dir/python/bin/pip" install --quiet gguf==0.19.0

"$dir/python/bin/hf" download "$model" --local-dir "$dir/weights/$model" --include '*.json' --include '*.safetensors'
"$dir/python/bin/python" "$dir/converter/bin/convert_hf_to_gguf.py" "$dir/weights/$model" \
  --outtype q8_0 --outfile "$dir/model.gguf"
