#!/usr/bin/env bash
# Install the package into a new environment outside the checkout, and use it as a newcomer would.
#   scripts/check_install.sh wheel   builds the sdist, and the wheel from it
#   scripts/check_install.sh git     installs the last commit by its git URL
# To start from empty caches, point HF_HOME and XDG_CACHE_HOME at new folders.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ "${1:-wheel}" = git ]; then
  package="git+file://$root"
else
  "$root/.venv/bin/python" -m build --outdir "$work/dist" "$root" >"$work/build.log" 2>&1 ||
    { cat "$work/build.log"; exit 1; }
  package=$(echo "$work"/dist/*.whl)
fi
"$root/.venv/bin/python" -m venv "$work/env"
"$work/env/bin/pip" install --quiet --no-compile --constraint "$root/constraints.txt" "$package"
PATH="$work/env/bin:$PATH"
unset MIXEXPL_DATA_DIR PYTHONPATH

mkdir "$work/project" && cd "$work/project"
for file in models.py cli.py; do
  echo "raise SystemExit('The command imported $file from the working folder.')" >"$file"
done

mixexpl build --demo --out corpus --workers 2
mixexpl verify corpus
mixexpl inspect corpus --html corpus.html
models refine --hypothesis "Sure! Ice is less dense than water." | grep -x "Ice is less dense than water."
models train eib --data corpus --out eib --max-steps 2 --batch-size 2
models train sparse-ib --data demo --out sparse-ib --epochs 20

# With warm caches, nothing needs the network.
export HF_HUB_OFFLINE=1
mixexpl build --demo --out again --limit 2 --workers 1
models refine eib --task-input "Why does ice float?" --hypothesis "It is light. It is light."
models extract sparse-ib demo --out reviews.jsonl --html reviews.html

site=$(echo "$work"/env/lib/python*/site-packages)
ls "$site"/{corpora,perturb,mixexpl,models}/py.typed "$site"/mixexpl-*.dist-info/licenses/NOTICE >/dev/null
echo "The ${1:-wheel} install works."
