#!/bin/sh
# The plugin's hooks: run.sh EVENT PART, where PART is `rulebook` or a subcommand. Each stands back where
# `feedback-tools install` provides the same: a text would come twice, and a reminder's first call pass for its retry.
event=$1 part=$2 root=$CLAUDE_PLUGIN_ROOT
config=${CLAUDE_CONFIG_DIR:-$HOME/.claude}

# Whether the settings run this subcommand at this event. Split at quotes, JSON is by turns structure and a string.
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
    ' 2>/dev/null <"$config/settings.json"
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

if [ "$part" = rulebook ]; then
    [ -f "$config/rules/feedback-tools/feedback-routing.md" ] || print_rulebook <"$root/rulebooks/feedback-routing.md"
elif ! is_registered; then
    "$root/bin/feedback-tools" "$part" --hook
elif [ "$event" = SessionStart ]; then
    # The hooks of `install` may run the copy in the plugin's data folder, which must follow an update.
    # shellcheck source=scripts/environment.sh
    . "$root/scripts/environment.sh"
    (leave_plugin_cache)
fi
exit 0
