# shellcheck shell=bash
# Sourced by the other scripts. It moves to the checkout's root, and gives them ways to install
# what is missing. All but system packages go into .cache.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

codex_version=0.177.4
claude_version=2.1.358
gemini_version=0.72.0
opencode_version=1.19.5
golangci_version=2.15.0

# What we install comes after what the user has.
PATH=$PATH:$PWD/.cache/bin:$PWD/.cache/tools/bin

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null; }

as_root() {
	if [[ $EUID == 0 ]]; then
		"$@"
	elif has sudo && { [[ -t 0 ]] || sudo -n true 2>/dev/null; }; then
		sudo "$@"
	else
		return 1
	fi
}

# need PROGRAM [PACKAGE [HOMEBREW_PACKAGE [CONDA_PACKAGE]]] installs a program unless it is on PATH.
need() {
	local program=$1 package=${2:-$1} formula=${3:-$1} conda=${4:-$1}
	has "$program" && return
	echo "Installing $program" >&2
	{
		if has brew; then
			brew install "$formula"
		elif has apt-get; then
			as_root apt-get update -qq &&
				as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$package"
		elif has dnf; then
			as_root dnf install -q -y "$package"
		elif has pacman; then
			as_root pacman -S --needed --noconfirm "$package"
		elif has apk; then
			as_root apk add "$package"
		fi || true # the check below says what to do
		if ! has "$program" && has micromamba; then
			local verb=create
			[[ -d .cache/tools ]] && verb=install
			micromamba "$verb" -q -y -p "$PWD/.cache/tools" -c conda-forge "$conda"
		fi
	} >&2
	has "$program" || fail "$program is missing and could not be installed; install it, then run this again"
}

# need_npm FOLDER PACKAGE@VERSION... installs those packages into a folder, unless they are there.
need_npm() {
	local folder=$1 package missing=()
	for package in "${@:2}"; do
		grep -qsF "\"version\": \"${package##*@}\"" "$folder/node_modules/${package%@*}/package.json" || missing+=("$package")
	done
	[[ ${#missing[@]} == 0 ]] && return
	need npm npm node nodejs
	echo "Installing ${missing[*]} into $folder" >&2
	mkdir -p "$folder"
	npm install --prefix "$folder" --save-exact --no-audit --no-fund --loglevel=error "${missing[@]}" >&2
}

# need_rig installs what the end-to-end tests run: tmux, git, and the pinned CLIs.
need_rig() {
	need tmux
	need git
	need node nodejs node nodejs
	need_npm .cache/clis "@openai/codex@$codex_version" "@anthropic-ai/claude-code@$claude_version" \
		"@google/gemini-cli@$gemini_version" "opencode-ai@$opencode_version"
}

# need_sshd installs the program that the ssh tests run on loopback. Debian would also start it as a service.
need_sshd() {
	local PATH=$PATH:/usr/sbin
	if ! has sshd && has apt-get; then
		echo "Keeping the ssh service off with /etc/ssh/sshd_not_to_be_run; remove that file if you ever want it" >&2
		as_root install -D -m 644 /dev/null /etc/ssh/sshd_not_to_be_run || true # then it cannot be installed either
	fi
	need sshd openssh-server openssh openssh
}

# want_other_tmuxes installs the oldest and newest tmux that the plugin is tested on, where micromamba can.
want_other_tmuxes() {
	local version
	has micromamba || return 0
	for version in 3.2a 3.6a; do
		[[ -x .cache/tmux-$version/bin/tmux ]] && continue
		echo "Installing tmux $version into .cache" >&2
		micromamba create -q -y -p "$PWD/.cache/tmux-$version" -c conda-forge "tmux=$version" >&2 ||
			echo "The tests will run without tmux $version" >&2
	done
}

need_golangci_lint() {
	[[ $(.cache/bin/golangci-lint version --short 2>/dev/null) == "$golangci_version" ]] && return
	echo "Building golangci-lint $golangci_version into .cache/bin" >&2
	GOBIN=$PWD/.cache/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
}

has go || fail "Go is missing; install it, then run this again"
