#!/bin/sh
# candidates.sh PROGRAM [WORD...] PARTIAL_WORD: what may stand in the last word's place. The words come without quotes.
#
# Prints "files" or "words", then a line with the start of the partial word that stays, such as "--event=cs,", and then
# a line for each word: the word, a tab and a description. The shell picks those that match. Commands, options and their
# choices come from --help, so none is listed here. The build puts this script into each shell's completion.
# shellcheck disable=SC2016
export LC_ALL=C
exec 2>/dev/null </dev/null
program=$1
shift
command -v "$program" >/dev/null || program=pfmtop
help=$("$program" --help) || exit
tab=$(printf '\t')

# Reads a help text. Prints the entries under the headings that start with $1, each as its term, a tab and its
# description on one line.
entries() {
	awk -v kind="$1" '
		/^        / { sub(/^ +/, " "); entry = entry $0; next }
		{ if (is_wanted && entry != "") print entry; entry = "" }
		/^[^ ]/ { is_wanted = index($0, kind) == 1 }
		/^  / { entry = substr($0, 3); sub(/   */, "\t", entry) }'
}

# Sets `option` to the long name of -x or --name, and `argument` and `meaning` to what the help says of it. The
# command's own entry comes first, where another command has one of the same name.
look_up() {
	while IFS=$tab read -r term meaning; do
		case " $term " in " $1, "* | *" $1 "*) ;; *) continue ;; esac
		term=${term#-?, }
		option=${term%% *}
		argument=${term#"$option"}
		argument=${argument# }
		return
	done <<-END
		$own_options
		$all_options
	END
	option='' argument=''
}

# Leaves `option` set if the word ends in one that takes an argument, and `value` to as much of that as the word holds.
read_options() {
	case $1 in
	--*=*) look_up "${1%%=*}" && value=${1#*=} ;;
	--*) look_up "$1" && value= ;;
	*)
		value=${1#-} argument=
		while [ -n "$value" ] && [ -z "$argument" ]; do
			look_up "-${value%"${value#?}"}"
			value=${value#?}
		done
		;;
	esac
	[ -n "$argument" ] || option=
}

list_options() {
	printf '%s\n' "${own_options:-$all_options}" | awk -F '\t' '{
		count = split($1, words, /,? /)
		for (i = 1; i <= count; i++)
			if (words[i] ~ /^-/ && !seen[words[i]]++)
				print words[i] "\t" $2
	}'
}

list_commands() {
	printf '%s\n' "$help" | entries Usage | sed -n "s/^pfmtop \([a-z][a-z-]*\)[^$tab]*/\1/p"
}

# The lower-case words of an argument like all|CPU, and the list in a description like "what for: a, b (remark) or c".
list_choices() {
	printf '%s\n' "${argument%,...}" | tr '|' '\n' | grep '^[a-z]'
	printf '%s\n' "$meaning" | sed -E 's/^[^:]*: //; s/ \([^)]*\)//g' |
		sed -En 's/^([a-z0-9-]+(, [a-z0-9-]+)+) or ([a-z0-9-]+).*/\1, \3/p' | tr -s ', ' '\n'
}

# Reads the paths of comm files. With "names", prints the names as well as the ids.
list_tasks() {
	tr ' ' '\n' | awk -v names="$1" '{
		if ((getline name <$0) > 0) {
			count = split($0, parts, "/")
			is_plain = !gsub(/[\001-\037\177]/, "?", name)
			print parts[count - 1] "\t" name
			if (names && is_plain && name ~ /[^0-9]/ && name !~ /,/ && !seen[name]++)
				print name
		}
		close($0)
	}'
}

list_cgroups() {
	echo /proc/[0-9]*/cgroup | xargs cat | sed -n 's/^0:://p' | awk '{
		for (path = $0; path != "" && !seen[path]++; sub(/\/[^\/]*$/, "", path))
			print path
	}'
}

# Runs an awk program on the catalog's CSV, with `about` set to each row's description, which is field number $1.
read_catalog() {
	field=$1 script=$2
	shift 2
	"$program" events --format csv "$@" | typed=$value awk -F , -v field="$field" 'NR == 1 { next } {
		about = $field
		for (i = field + 1; i <= NF && about ~ /^"/ && about !~ /."$/; i++)
			about = about "," $i
		gsub(/"/, "", about)
		about = substr(about, 1, 80)
	}'"$script"
}

# A CPU's own events are offered as TABLE::NAME once the table is typed, and as NAME otherwise.
list_events() {
	ending=$1
	case $value in *::*) set -- --pmu "${value%%::*}" ;; *) set -- ;; esac
	read_catalog 4 '
	function offer(word) { print word "'"$ending"'\t" about }
	{
		name = $2
		if (ENVIRON["typed"] !~ /::/)
			sub(/^[^:]*::/, "", name)
		needs_mask = $2 ~ /::.*:/ && sub(/:[^:]*$/, "", name)
		is_typed = index(ENVIRON["typed"], name ":") == 1
		if (!needs_mask)
			offer(name)
		count = needs_mask || is_typed ? split($(NF - 1), masks, " ") : 0
		for (i = 1; i <= count; i++)
			offer(name ":" masks[i])
		if (is_typed && !needs_mask) {
			about = "in user mode"
			offer(name ":u")
			about = "in the kernel"
			offer(name ":k")
		}
	}' --config /dev/null "$@"
}

# The columns depend on the config and the machine, and pfmtop names them when it refuses a wrong one.
list_columns() {
	"$program" ${config:+--config "$config"} -b -p $$ --duration 10ms --sort '?' 2>&1 >/dev/null |
		sed -n '/--sort/ { s/.*; use one of //; p; }' | tr -s ', ' '\n'
}

list_values() {
	list_choices
	case "$option $argument" in
	*" PID"*) echo /proc/[0-9]*/comm | list_tasks names ;;
	*" TID"*) echo /proc/[0-9]*/task/*/comm | list_tasks ;;
	*" USER") getent passwd | cut -d : -f 1 ;;
	*[\ \|]CPU,*) sed -n 's/^cpu\([0-9][0-9]*\) .*/\1/p' /proc/stat ;;
	*" EVENT="*) list_events '=' ;;
	*" EVENT"*) list_events '' ;;
	*" FIGURE="*) printf '%s=\n' wall-time && list_events '=' ;;
	*" SET") read_catalog 3 '{ print $2 "\t" about }' --sets ${config:+--config "$config"} ;;
	*" COLUMN") list_columns ;;
	"--cgroup "*) list_cgroups ;;
	"--pmu "*) read_catalog 4 '!seen[$3]++ { print $3 }' --config /dev/null ;;
	esac
}

all_options=$(printf '%s\n' "$help" | entries Options)
own_options='' command='' operand='' option='' config=''
while [ $# -gt 1 ]; do
	if [ -n "$option" ]; then
		value=$1
	else
		case $1 in
		-?*) read_options "$1" ;;
		*)
			if [ -n "$command" ]; then
				operand=$1
			else
				command=$1
				own_options=$("$program" "$command" --help | entries Options)
			fi
			;;
		esac
	fi
	if [ -n "$option" ] && [ -n "$value" ]; then
		[ "$option" != --config ] || config=$value
		option=
	fi
	shift
done
case $config in \~/*) config=$HOME/${config#??} ;; esac

value=$1
[ -n "$option" ] || case $1 in --*=* | -[!-]?*) read_options "$1" ;; esac
if [ -n "$option" ]; then
	case $argument in *,...) value=${value##*[,\{]} ;; esac
	case $argument in
	FILE | FILE\|*) printf 'files\n%s\n' "${1%"$value"}" ;;
	*) printf 'words\n%s\n' "${1%"$value"}" && list_values ;;
	esac
	exit 0
fi
case "$1 $command $operand" in
-*) printf 'words\n\n' && list_options ;;
*" replay " | *" diff "* | *" compare "*) printf 'files\n\n' ;;
*" events "*) printf 'words\n\n' && list_events '' ;;
*" help ") printf 'words\n\nkeys\noptions\n' && list_commands ;;
*"  ") printf 'words\n\n' && list_commands ;;
*) printf 'words\n\n' ;;
esac
exit 0
