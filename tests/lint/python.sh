#!/usr/bin/env bash
# Runs Ruff on all Python code, and mypy on all Python code but the tests.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

tools=$build/python/bin

setup() {
    [[ -x $tools/ruff ]] || fail "the linters are missing; run tests/python_env $build/python"
}

test_ruff() {
    cd "$root"
    "$tools/ruff" check --no-cache --config python/pyproject.toml python examples bench packaging tests
    "$tools/ruff" format --no-cache --check --config python/pyproject.toml python examples bench packaging tests
}

test_mypy() {
    cd "$root"
    find python examples bench packaging '(' -name tests -o -name build ')' -prune -o -name '*.py' -print0 |
        xargs -0 "$tools/mypy" --config-file python/pyproject.toml --cache-dir "$build/mypy"
}

run_cases "$@"
