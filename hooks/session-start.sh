#!/bin/sh
# The plugin's start-up hooks. Each is silent when `feedback-tools install` already provides the same text.
# They are two so that the rulebook arrives even if Python cannot be set up, and so that each has its own size limit.
config=${CLAUDE_CONFIG_DIR:-$HOME/.claude}
case $1 in
    rulebook)
        # The host loads no rule files from a plugin.
        [ -f "$config/rules/feedback-tools/feedback-routing.md" ] || cat "$CLAUDE_PLUGIN_ROOT/rulebooks/feedback-routing.md"
        ;;
    brief)
        grep -Eqs "feedback-tools(\.exe)?'? brief --hook" "$config/settings.json" ||
            "$CLAUDE_PLUGIN_ROOT/bin/feedback-tools" brief --hook
        ;;
esac
exit 0
