#!/usr/bin/env bash
# The plugin's entry point, for TPM or run-shell. It returns at once: a build goes on in the background.

here=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")" && pwd) || exit 1

# complain shows an error in tmux, and keeps it for `rouse doctor`.
complain() {
	# Text in an option is not expanded, and the space keeps a final ";" from ending the command.
	tmux set-option -g @rouse-error "$1 "
	{
		# While tmux reads its config, nobody is attached yet.
		for _ in {1..60}; do
			tmux show-options -gq @rouse-error || return # list-clients also fails while there is no session
			[[ -n $(tmux list-clients) ]] && break
			sleep 0.5
		done
		tmux display-message -d 15000 '#{q/h:@rouse-error}'
	} </dev/null >/dev/null 2>&1 &
}

# try runs a command, and complains of the last line that it printed if it fails.
try() {
	local said
	said=$("$@" 2>&1) && return
	complain "${said##*$'\n'}"
	return 1
}

load() { try "$1" plugin load; }

tmux set-option -gqu @rouse-error
if [[ ! -e $here/go.mod ]]; then
	load "$here/rouse" # a release archive
else
	[[ -x $here/bin/rouse ]] && load "$here/bin/rouse"
	if ! "$here/scripts/build" --check; then
		{ try "$here/scripts/build" && load "$here/bin/rouse"; } </dev/null >/dev/null 2>&1 &
	fi
fi
exit 0
