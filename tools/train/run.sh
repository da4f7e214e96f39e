#!/usr/bin/env bash
# Trains classifier:builtin@v1 on one CPU core and replaces the weights in src/.
# Usage: tools/train/run.sh DATA_FOLDER
set -euo pipefail
data=$(realpath "${1:?Usage: tools/train/run.sh DATA_FOLDER}")
cd "$(dirname "$0")"
cache=${MODELRIG_CACHE:-$HOME/.cache/modelrig}
environment=$cache/train
work=$cache/train-work
export HF_HUB_DISABLE_TELEMETRY=1 OMP_NUM_THREADS=1

# conda-forge's build of PyTorch comes without gigabytes of GPU libraries.
[ -x "$environment/bin/pip" ] || micromamba create -y -q -p "$environment" -c conda-forge python=3.11 pytorch-cpu=2.13 numpy pip
"$environment/bin/pip" install --quiet transformers==5.27.1

mkdir -p "$work"
[ -f "$work/vectors.pt" ] || "$environment/bin/python" embed.py "$work"
npx tsx prepare.ts "$work" "$data"
"$environment/bin/python" train.py "$work"
cp "$work/weights.bin" ../../src/detect/classifier/weights.bin
echo "Now measure it: npx tsx tools/bench/classifier.ts $data --leave-out $work/leave-out"
