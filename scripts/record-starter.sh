#!/usr/bin/env bash
# Records the shipped cassettes from the real models, through a private Ollama on loopback.
#
# Needs `ollama`, `hf` (pip install huggingface_hub), curl and about 8 GB of disk. It asks only
# for what is missing; to record everything again, delete cassettes/ollama first.
# Arguments go to `vulneval run --record`.
set -euo pipefail
cd "$(dirname "$0")/.."

work=${VULNEVAL_MODELS:-$PWD/target/models}
mkdir -p "$work"
# The address where the `ollama` provider looks by default.
export OLLAMA_HOST=127.0.0.1:11434 OLLAMA_MODELS=$work/ollama OLLAMA_NO_CLOUD=1
export OLLAMA_CONTEXT_LENGTH=2048 OLLAMA_NUM_PARALLEL=4

ollama serve >"$work/ollama.log" 2>&1 &
server=$!
trap 'kill "$server"' EXIT
curl --silent --fail --retry 30 --retry-delay 1 --retry-connrefused "http://$OLLAMA_HOST" >/dev/null
sleep 1
if ! kill -0 "$server" 2>/dev/null; then
  trap - EXIT
  echo "Ollama did not start; is another one running? See $work/ollama.log" >&2
  exit 1
fi

for size in 360M 1.7B; do
  model=SmolLM2-$size-Instruct
  ollama show "${model,,}" >/dev/null 2>&1 && continue
  [ -f "$work/$model/model.safetensors" ] || hf download "HuggingFaceTB/$model" \
    config.json model.safetensors tokenizer.json tokenizer_config.json --local-dir "$work/$model"
  # On a busy machine, THREADS=1 is several times faster than Ollama's own choice.
  printf 'FROM %s\nPARAMETER num_thread %s\n' "$work/$model" "${THREADS:-0}" >"$work/Modelfile"
  ollama create "${model,,}" --quantize q8_0 --file "$work/Modelfile"
done

${VULNEVAL:-cargo run --release --} run --record "$@"
