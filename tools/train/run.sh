#!/usr/bin/env bash
# Trains classifier:builtin@v1 on one CPU core and replaces the model in src/.
# Usage: tools/train/run.sh DATA_FOLDER
set -euo pipefail
data=$(realpath "${1:?Usage: tools/train/run.sh DATA_FOLDER}")
cd "$(dirname "$0")"
cache=${MODELRIG_CACHE:-$HOME/.cache/modelrig}
environment=$cache/train
python=$environment/bin/python
work=$cache/train-work
classifier=../../src/detect/classifier
export HF_HUB_DISABLE_TELEMETRY=1 ORT_DISABLE_TELEMETRY=1 OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1
# Each step frees and claims the same large blocks. Handing them back to the system in between is slow.
export MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=4000000000

# conda-forge's build of PyTorch comes without gigabytes of GPU libraries.
[ -x "$environment/bin/pip" ] || micromamba create -y -q -p "$environment" -c conda-forge python=3.11 pytorch-cpu=2.13 numpy pip
"$environment/bin/pip" install --quiet transformers==5.27.1 onnx==1.24.0 onnxruntime==1.32.0

mkdir -p "$work"
"$python" gather.py "$work"
[ -f "$work/vectors.pt" ] || "$python" embed.py "$work"
"$python" spell.py "$work"
npx tsx prepare.ts "$work" "$data"
"$python" train.py "$work"
"$python" export.py "$work"
# Only a run that was stopped goes on from these. The next one starts afresh.
rm -r "$work/trained"

# The tagger runs in a thread, which starts from the built package.
npm run --silent build
npx tsx calibrate.ts "$work" "$data"
cp "$work"/models/all/* "$classifier/model/"
digest=$(cat "$classifier"/model/{calibration.json,network.bin,tagger.onnx} | sha256sum | cut -c1-8)
sed -i "s/MODEL_DIGEST = \".*\"/MODEL_DIGEST = \"$digest\"/" "$classifier/training.ts"
echo "Now measure it: npx tsx tools/bench/classifier.ts $data --leave-out $work/models"
