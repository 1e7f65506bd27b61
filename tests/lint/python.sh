#!/usr/bin/env bash
# Ruff on all Python, and mypy on all but the tests.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

tools=$build/python/bin

setup() {
    [[ -x $tools/ruff ]] || fail "the linters are missing; run tests/python_env $build/python"
}

test_ruff() {
    cd "$root"
    "$tools/ruff" check --no-cache --config python/pyproject.toml python examples bench tests
    "$tools/ruff" format --no-cache --check --config python/pyproject.toml python examples bench tests
}

test_mypy() {
    cd "$root"
    "$tools/mypy" --config-file python/pyproject.toml --cache-dir "$build/mypy" python/rondo python/backend.py \
        examples/*.py bench/tools/*.py
}

run_cases "$@"
