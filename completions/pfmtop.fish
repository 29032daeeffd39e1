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
    set -l lines (__pfmtop_candidates $words (string replace -ra -- '[\\\\"\']' '' "$typed"))
    if test "$lines[1]" = files
        # A command without completions of its own gets files, also after ~ and an option's equals sign.
        complete -C "__pfmtop_candidates $typed"
    else
        string join -- \n "$lines[2]"$lines[3..]
    end
end

complete -c pfmtop -f -a '(__pfmtop_complete)'
