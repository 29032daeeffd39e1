# Completes pfmtop's arguments in fish.

function __pfmtop_candidates
    sh -c '
@CANDIDATES@
' sh $argv
end

function __pfmtop_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    if set -l dashes (contains -i -- -- $words)
        set -e words[1..$dashes]
        complete -C (string join -- ' ' (string escape -- $words) "$typed")
        return
    end
    set words[1] (string replace -r -- '^~/' "$HOME/" $words[1])
    set typed (string replace -ra -- '[\\\\"\']' '' "$typed")
    set -l lines (__pfmtop_candidates $words "$typed")
    set -l lead "$lines[2]"
    if test "$lines[1]" = files
        set lines (__fish_complete_path (string sub -s (math (string length -- "$lead") + 1) -- "$typed"))
    else
        set lines $lines[3..]
    end
    string join -- \n "$lead"$lines
end

complete -c pfmtop -f -a '(__pfmtop_complete)'
