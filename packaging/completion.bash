# Bash completion for gpujittrace. Commands, options and their values come from the command's own
# help, so that they cannot fall behind it.

# _gpujittrace_listed HEADING COMMAND prints the words of a list in that command's help.
_gpujittrace_listed() {
	gpujittrace "$2" --help | sed -n "/^$1:/,/^\$/{s/^$1://;s/,/ /g;p}"
}

# Fails for an option whose value is a file, or that takes none.
_gpujittrace_values() {
	case $2 in
	--jit) gpujittrace run --help | sed -n '/^JIT options:/,/^$/s/^  \([a-z-]\+\) .*/\1=/p' ;;
	--section) _gpujittrace_listed Sections summary && echo all ;;
	--events) _gpujittrace_listed Families show ;;
	--ignore) _gpujittrace_listed Rules explain ;;
	--fail-on) _gpujittrace_listed Rules explain && echo error warning note ;;
	--format | --reader) gpujittrace "$1" --help | sed -n "s/.* $2=\([a-z|]*\).*/\1/p" | tr '|' ' ' ;;
	*) return 1 ;;
	esac
}

# shellcheck disable=SC2207
_gpujittrace() {
	local cur prev words cword split values index
	_init_completion -s || return

	for ((index = 2; index < cword; index++)); do
		if [[ ${words[1]} == run && ${words[index]} == -- ]]; then
			_command_offset $((index + 1))
			return
		fi
	done
	if ((cword == 1)); then
		COMPREPLY=($(compgen -W "$(gpujittrace --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')" -- "$cur"))
	elif values=$(_gpujittrace_values "${words[1]}" "$prev"); then
		COMPREPLY=($(compgen -P "${cur%"${cur##*,}"}" -W "$values" -- "${cur##*,}"))
		[[ $prev != --jit ]] || compopt -o nospace
	elif [[ $cur == -* && $split == false ]]; then
		COMPREPLY=($(compgen -W "$(gpujittrace "${words[1]}" --help 2>/dev/null | grep -oE '^  (-., )?--[a-z-]+' | grep -oE -- '--.*')" -- "$cur"))
	else
		_filedir
	fi
}

complete -F _gpujittrace gpujittrace
