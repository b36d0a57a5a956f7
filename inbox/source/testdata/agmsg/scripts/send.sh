#!/usr/bin/env bash
# send.sh TEAM FROM TO BODY
cd "$(dirname "$0")/../db" || exit
if ! grep -qF "\"name\":\"$3\"" members.jsonl; then
	cat send-unknown.txt >&2
	exit 1
fi
printf '%s|' "$@" >>sent
