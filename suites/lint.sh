#!/bin/sh
# Lints the suites' checks, the projects and the two runners. Needs a JDK, ruff and mypy.
set -eu
cd "$(dirname "$0")/starter"
runners=../../src/fix/check
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Twins share a name, so the checks are built against one half of each pair at a time.
for label in true false; do
    mkdir "$scratch/$label"
    awk -F, -v label="$label" '$3 == label { print $2 }' cases.csv | xargs -I{} cp {} "$scratch/$label"
    javac -Xlint:all -Werror -d "$scratch/classes" \
        "$scratch/$label"/*.java checks/*.java checks/lib/*.java "$runners/Runner.java"
    mypy --strict --cache-dir "$scratch/mypy" \
        "$scratch/$label"/*.py checks/*.py checks/lib/*.py "$runners/runner.py"
done
ruff check --no-cache . "$runners"

cd ../projects
javac -Xlint:all -Werror -d "$scratch/classes" rooms/src/rooms/*.java checks/*.java checks/lib/*.java
MYPYPATH=helpdesk:vault mypy --strict --cache-dir "$scratch/mypy" checks/*.py checks/lib/*.py
ruff check --no-cache .
