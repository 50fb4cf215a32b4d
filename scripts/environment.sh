# shellcheck shell=sh disable=SC2154
# Sourced with $root set. `use_environment [EXTRA]` sets $python to an environment that holds our dependencies.

use_environment() {
    find_python
    if ! is_up_to_date "${1:-}"; then
        run_script bootstrap.py "$venv" "${1:-}"
        find_python
    fi
}

# For a session's start, which must not wait. Fails if there is no earlier environment to use meanwhile.
use_environment_without_waiting() {
    find_python
    if ! is_up_to_date ""; then
        (trap '' HUP && run_script bootstrap.py "$venv" "") >/dev/null 2>&1 </dev/null &
    fi
    [ -x "$python" ] && [ -f "$venv/installed-.toml" ]
}

is_up_to_date() {
    [ -x "$python" ] && cmp -s "$root/pyproject.toml" "$venv/installed-$1.toml"
}

find_python() {
    case $root in
        */plugins/data/*/code) venv=${root%/code}/venv ;;
        *) venv=$root/.venv ;;
    esac
    venv=${FEEDBACK_TOOLS_VENV:-$venv}
    if [ ! -d "$venv" ] && [ ! -w "$root" ]; then
        venv=${XDG_CACHE_HOME:-$HOME/.cache}/feedback-tools/venv
    fi
    python=$venv/bin/python
    if [ -d "$venv/Scripts" ]; then python=$venv/Scripts/python.exe; fi
}

# Claude Code removes a plugin's folder after an update, so we run from a copy in its data folder: $root becomes that.
# Only hooks are told CLAUDE_PLUGIN_DATA, so it is worked out from plugins/cache/MARKETPLACE/feedback-tools/VERSION.
leave_plugin_cache() {
    case $root in
        */plugins/cache/*/feedback-tools/*) ;;
        *) return 0 ;;
    esac
    marketplace=${root%/feedback-tools/*}
    data=${marketplace%/cache/*}/data/feedback-tools-$(printf %s "${marketplace##*/}" | tr -c 'A-Za-z0-9_-' -)
    # Each version is copied once, so a session that began before an update does not bring the old one back.
    if [ ! -f "$data/copied-${root##*/}" ] || [ ! -d "$data/code" ]; then
        run_script copy_plugin.py "$data"
    fi
    root=$data/code
}

run_script() {
    script=$root/scripts/$1
    shift
    for candidate in "${FEEDBACK_TOOLS_PYTHON:-python3}" python python3.15 python3.14 python3.13 python3.12 python3.11 python3.10; do
        if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 10))' >/dev/null 2>&1 </dev/null; then
            "$candidate" -B "$script" "$@" >&2 </dev/null
            return
        fi
    done
    echo "error: feedback-tools needs Python 3.10 or later. Install it, or name one in FEEDBACK_TOOLS_PYTHON." >&2
    exit 1
}
