#!/usr/bin/env bash
# api.sh get teams [TEAM members | TEAM messages --limit N [--before-id ID]]
cd "$(dirname "$0")/../db" || exit
echo "$*" >>calls # like agmsg's, it touches the folder even to read
case ${4:-teams} in
messages) sed "/\"id\":\"${8:-none}\"/,\$d" messages.jsonl | tail -n "$6" ;;
*) cat "${4:-teams}.jsonl" ;;
esac
