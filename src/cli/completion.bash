# Bash completion for utrace. utrace itself works out the candidates.
# shellcheck shell=bash

# utrace has counted the words of the line, and bash splits them further, at = and :.
_utrace_command() {
	local index rest=$1

	if ! declare -F _command_offset >/dev/null; then
		compopt -o default
		[[ $rest == *[[:space:]]* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$rest")
		return
	fi
	rest=${rest//[[:space:]]/}
	for ((index = COMP_CWORD; index > 1; index--)); do
		local IFS=
		[[ ${COMP_WORDS[*]:index:COMP_CWORD-index}$2 != "$rest" ]] || break
	done
	IFS=$' \t\n' _command_offset "$index"
}

_utrace() {
	local line=${COMP_LINE:0:COMP_POINT} words kind count candidates

	read -ra words <<<"$line"
	[[ $line != *[[:space:]] ]] || words+=("")
	{
		read -r kind count
		mapfile -t candidates
	} < <("${1/#~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)

	# Bash replaces only $2, the end of the word.
	local word=${words[-1]}
	local kept=$((${#word} - ${#2}))

	case $kind in
	command)
		_utrace_command "${words[*]:count+1}" "$2"
		return
		;;
	files)
		compopt -o filenames
		mapfile -t candidates < <(compgen -f -- "${word:count}")
		;;
	users)
		mapfile -t candidates < <(compgen -u -- "${word:count}")
		;;
	esac
	COMPREPLY=()
	for line in "${candidates[@]}"; do
		line=${word:0:count}${line%%$'\t'*}
		COMPREPLY+=("${line:kept}")
	done
	[[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *= ]] || compopt -o nospace
}

complete -F _utrace utrace
