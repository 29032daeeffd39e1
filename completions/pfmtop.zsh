#compdef pfmtop
# Completes pfmtop's arguments in zsh.

local script='
@CANDIDATES@
'
local -a lines described ending
local line dashes=${words[(ib:2:)--]}

if ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
	return
fi
lines=("${(@f)$(sh -c $script sh "${${(Q)words[1]}/#\~\//$HOME/}" "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}")}")
[[ -z $lines[2] ]] || compset -P "(${(b)lines[2]}|${(b)${(q)lines[2]}})"
if [[ $lines[1] == files ]]; then
	_files
	return
fi
# _describe takes WORD:DESCRIPTION, so a word's own colons need a backslash.
for line in "${(@)lines[3,-1]}"; do
	line=${${line//\\/\\\\}//:/\\:}
	described+=("${line/$'\t'/:}")
done
[[ ${lines[3]%%$'\t'*} != *= ]] || ending=(-S '')
_describe -t values pfmtop described "${ending[@]}"
