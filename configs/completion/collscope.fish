# Completion for fish. `collscope --complete` gives the words; where it has none, files are offered.
function __collscope_words
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l found ($words[1] --complete $words[2..] "$typed" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$typed"
    end
end
complete -c collscope -f -a '(__collscope_words)'
