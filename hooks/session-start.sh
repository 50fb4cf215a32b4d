#!/bin/sh
# The plugin's hooks, at the start of a session or a subagent. Each is silent when `feedback-tools install` already
# provides the same text. The rulebook has its own, so that it arrives even if Python cannot be set up, and so that
# each text has its own size limit.
config=${CLAUDE_CONFIG_DIR:-$HOME/.claude}

# The host loads no rule files from a plugin.
rulebook=$CLAUDE_PLUGIN_ROOT/rulebooks/feedback-routing.md
installed_rulebook=$config/rules/feedback-tools/feedback-routing.md

is_brief_installed() {
    grep -Eqs "feedback[-_]tools(\.exe)?[\\\\\"']* +brief [^\"]*--hook" "$config/settings.json"
}

# A subagent takes text only as JSON.
for_subagent() {
    printf '{"hookSpecificOutput": {"hookEventName": "SubagentStart", "additionalContext": "'
    tr '\t' ' ' | tr -d '\r' | sed -e 's/[\\"]/\\&/g' -e 's/$/\\n/' | tr -d '\n'
    printf '"}}\n'
}

# The hooks of `install` may run the copy in the plugin's data folder, which must follow an update.
refresh_copy() {
    root=$CLAUDE_PLUGIN_ROOT
    # shellcheck source=scripts/environment.sh
    . "$root/scripts/environment.sh"
    (leave_plugin_cache)
}

case $1 in
    rulebook) [ -f "$installed_rulebook" ] || cat "$rulebook" ;;
    subagent-rulebook) [ -f "$installed_rulebook" ] || for_subagent <"$rulebook" ;;
    brief)
        if is_brief_installed; then
            refresh_copy
        else
            "$CLAUDE_PLUGIN_ROOT/bin/feedback-tools" brief --hook
        fi
        ;;
    subagent-brief) is_brief_installed || "$CLAUDE_PLUGIN_ROOT/bin/feedback-tools" brief --hook ;;
esac
exit 0
