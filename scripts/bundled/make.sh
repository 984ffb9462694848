#!/usr/bin/env bash
# Train the bundled editor in the folder $1, and put it into the package. Its card names the sources.
# $MIXEXPL_DATA_DIR must hold the corpora, gsm8k/train.jsonl, and the real answers in answers/.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
answers=$MIXEXPL_DATA_DIR/answers
mkdir -p "$1" && cd "$1"

python "$here/prepare.py" labelled "$answers/unlabelled.jsonl" more-answers.jsonl
head -n 450 "$MIXEXPL_DATA_DIR/gsm8k/train.jsonl" >gsm8k.jsonl
mixexpl build --recipe "$here/recipe.toml" --input gsm8k.jsonl --explanation-column answer \
  --corpus liar_plus pubhealth aqua_rat --limit 200 --workers 1 --out pairs
models train eib --data "$answers/train.jsonl" --data more-answers.jsonl \
  --data "$here/written-train.jsonl" --data pairs \
  --validation "$answers/dev.jsonl" --validation "$here/written-dev.jsonl" \
  --exclude "$answers/test.jsonl" --batch-size 8 --adapter-only --out model "${@:2}"
