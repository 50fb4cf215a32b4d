#!/bin/sh
# The plugin's guard hook. It stands back when `feedback-tools install` has registered one: a second run would take a
# reminder's first call for its retry.
settings=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json

grep -Eqs "feedback[-_]tools(\.exe)?[\\\\\"']* +guard [^\"]*--hook" "$settings" ||
    exec "$CLAUDE_PLUGIN_ROOT/bin/feedback-tools" guard --hook
