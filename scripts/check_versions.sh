#!/usr/bin/env bash
# Run the demo in a new environment outside the checkout, at either end of setup.cfg's ranges.
#   scripts/check_versions.sh lowest   each direct dependency at its lower bound
#   scripts/check_versions.sh newest   everything at its newest release
# On Linux each run installs PyTorch's CUDA build, several GB, which uv keeps in its cache.
set -euo pipefail
case "${1:-}" in
  lowest) resolution=lowest-direct ;;
  newest) resolution=highest ;;
  *) echo "Usage: $0 lowest|newest" >&2; exit 2 ;;
esac
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MIXEXPL_DATA_DIR PYTHONPATH
cd "$work"

"${PYTHON:-python3}" -m venv env
source env/bin/activate
pip install --quiet --no-compile uv
uv build --quiet --out-dir dist "$root"
# uv counts a wheel's dependencies as indirect, so setup.cfg is named too.
uv pip install --quiet --resolution "$resolution" dist/*.whl \
  --requirements "$root/setup.cfg" --extra cluster --extra endpoint

python - "$1" <<'PYTHON'
import re
import sys
from importlib.metadata import requires, version

from packaging.version import Version

bounds = dict(re.findall(r"(?m)^([\w-]+).*>=([\d.]+)", "\n".join(requires("mixexpl"))))
print(*(f"{name} {version(name)}" for name in bounds), sep="\n")
lifted = [name for name, bound in bounds.items() if Version(version(name)) != Version(bound)]
if sys.argv[1] == "lowest" and lifted:
    sys.exit(f"The lower bounds of {', '.join(lifted)} can't be installed. Raise them as above.")
PYTHON

set -x
mixexpl build --demo --out corpus --limit 3 --workers 1
mixexpl verify corpus
mixexpl inspect corpus --stats
mixexpl export corpus --to jsonl --split test --out pairs.jsonl
models train eib --data corpus --out eib --max-steps 2 --batch-size 2
models train sparse-ib --data demo --out sparse-ib --max-steps 2
models refine eib pairs.jsonl --out refined.parquet
models extract sparse-ib --text "We came on foot. The curry was awful. The door is green."
models evaluate explanations refined.parquet --no-bertscore
set +x
echo "The demo works on the $1 versions."
