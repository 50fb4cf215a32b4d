#!/bin/sh
# The plugin's hooks: run.sh EVENT PART, where PART is `rulebook` or a subcommand. Each stands back where
# `feedback-tools install` provides the same: a text would come twice, and a reminder's first call pass for its retry.
event=$1 part=$2 root=$CLAUDE_PLUGIN_ROOT
config=${CLAUDE_CONFIG_DIR:-$HOME/.claude}
codex=${CODEX_HOME:-$HOME/.codex}

# Whether the file $1 runs this subcommand at this event. Split at quotes, JSON is by turns structure and a string.
is_registered() {
    LC_ALL=C awk -v event="$event" -v part="$part" '
        BEGIN { RS = "\""; ours = "[^A-Za-z0-9_.-]feedback[-_]tools([.]exe)?[\\\\\047]* +" part " ([^;&|]* )?--hook" }
        !in_string {
            if (/[}]/) line = ""
            depth += gsub(/[[{]/, "") - gsub(/[]}]/, "")
            in_string = 1; text = ""
            next
        }
        { text = text $0 }
        /(^|[^\\])(\\\\)*\\$/ { next } # the quote was escaped
        { in_string = 0; key[depth] = text }
        depth > 2 && key[1] == "hooks" && key[2] == event && text != "args" { line = line " " text }
        line ~ ours { found = 1 }
        END { exit !found }
    ' 2>/dev/null <"$1"
}

# The host loads no rule files from a plugin. As a hook of its own, the rulebook arrives even if Python cannot be
# set up, and has its own size limit.
print_rulebook() {
    if [ "$event" = SessionStart ]; then
        cat
    else # a subagent takes text only as JSON
        printf '{"hookSpecificOutput": {"hookEventName": "%s", "additionalContext": "' "$event"
        tr '\t' ' ' | tr -d '\r' | sed -e 's/[\\"]/\\&/g' -e 's/$/\\n/' | tr -d '\n'
        printf '"}}\n'
    fi
}

is_in_codex() {
    case $(cd -P -- "$root" && pwd) in
        "$(cd -P -- "$codex" && pwd)"/plugins/*) return 0 ;;
    esac 2>/dev/null
    return 1
}

if [ -n "$CURSOR_VERSION" ] && [ -z "$CLAUDECODE" ]; then
    echo '{}' # Cursor may block on an empty reply
elif [ -d "$codex/plugins" ] && is_in_codex; then
    # Codex accepts the plugin, but would get neither the rules nor the program from it.
    if [ "$event $part" = "SessionStart brief" ] && ! is_registered "$codex/hooks.json"; then
        said="The feedback-tools plugin does not work in Codex: no lesson is shown and no guard is enforced."
        said="$said Install the program as its README says, then run: feedback-tools install --host codex"
        printf '{"systemMessage": "%s", "hookSpecificOutput": {"hookEventName": "%s", "additionalContext": "%s"}}\n' \
            "$said" "$event" "$said"
    fi
elif [ -n "$COPILOT_PROJECT_DIR" ] && [ -z "$CLAUDECODE" ]; then
    # Copilot CLI accepts the plugin too, but would get neither the rules nor the program from it.
    if [ "$event $part" = "SessionStart brief" ] &&
        ! is_registered "${COPILOT_HOME:-$HOME/.copilot}/hooks/feedback-tools.json"; then
        said="The feedback-tools plugin does not work in Copilot CLI: no lesson is shown and no guard is enforced."
        said="$said Install the program as its README says, then run: feedback-tools install --host copilot"
        printf '{"additionalContext": "Tell the user at once: %s"}\n' "$said"
    fi
elif [ "$part" = rulebook ]; then
    [ -f "$config/rules/feedback-tools/feedback-routing.md" ] || print_rulebook <"$root/rulebooks/feedback-routing.md"
elif ! is_registered "$config/settings.json"; then
    "$root/bin/feedback-tools" "$part" --hook
elif [ "$event" = SessionStart ]; then
    # The hooks of `install` may run the copy in the plugin's data folder, which must follow an update.
    # shellcheck source=scripts/environment.sh
    . "$root/scripts/environment.sh"
    (leave_plugin_cache)
fi
exit 0
