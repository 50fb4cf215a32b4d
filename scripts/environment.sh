# shellcheck shell=sh disable=SC2154
# Sourced with $root set. `use_environment [EXTRA]` sets $python to an environment that holds our dependencies.

use_environment() {
    extra=${1:-}
    find_python
    if [ -x "$python" ] && cmp -s "$root/pyproject.toml" "$venv/installed-$extra.toml"; then
        return
    fi
    for candidate in "${FEEDBACK_TOOLS_PYTHON:-python3}" python python3.14 python3.13 python3.12 python3.11 python3.10; do
        if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 10))' >/dev/null 2>&1 </dev/null; then
            "$candidate" "$root/scripts/bootstrap.py" "$venv" "$extra" >&2 </dev/null
            find_python
            return
        fi
    done
    echo "error: feedback-tools needs Python 3.10 or later. Install it, or name one in FEEDBACK_TOOLS_PYTHON." >&2
    exit 1
}

find_python() {
    venv=${FEEDBACK_TOOLS_VENV:-$root/.venv}
    if [ ! -d "$venv" ] && [ ! -w "$root" ]; then
        venv=${XDG_CACHE_HOME:-$HOME/.cache}/feedback-tools/venv
    fi
    python=$venv/bin/python
    if [ -d "$venv/Scripts" ]; then python=$venv/Scripts/python.exe; fi
}
