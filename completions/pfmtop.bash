# Completes pfmtop's arguments in bash, with the functions of bash-completion.
# shellcheck shell=bash

_pfmtop_candidates() {
	sh -c '
@CANDIDATES@
' sh "$@"
}

_pfmtop() {
	# shellcheck disable=SC2034  # _init_completion sets all four.
	local cur prev words cword
	local i kind lead word
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	_init_completion -n =: || return
	local plain=("${words[@]:0:cword}" "$cur")
	plain=("${plain[@]//[\\\"\']/}")
	plain[0]=${plain[0]/#\~\//$HOME/}

	# Readline replaces only $2, which starts after the last colon, equals sign or open quote.
	local typed=${plain[cword]} replaced=${2//[\\\"\']/} before=${cur%"$2"}
	local kept=$((${#typed} - ${#replaced}))
	{
		read -r kind
		IFS= read -r lead
		while IFS=$'\t' read -r word _; do
			word=$lead$word
			[[ $word == "$typed"* ]] || continue
			word=${word:kept}
			# A name is any process's choice, so it must stay one word whatever it holds.
			case $before in
			*\') word=${word//\'/\'\\\'\'} ;;
			*\") [[ $word != *[\"\\\$\`!]* ]] || continue ;;
			*) [[ -z $word ]] || printf -v word %q "$word" && word=${word//\\,/,} ;;
			esac
			COMPREPLY+=("$word")
		done
	} < <(_pfmtop_candidates "${plain[@]}")
	[[ $kind != files ]] || compopt -o default
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

complete -F _pfmtop pfmtop
