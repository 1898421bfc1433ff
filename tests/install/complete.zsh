# Types keys at an interactive zsh, and prints the line that they make.
#   zsh complete.zsh FOLDER-OF-FUNCTIONS KEYS
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload -U compinit; compinit -u -D; bindkey -e
show() { print -r -- \$BUFFER >typed; exit }; zle -N show; bindkey '^T' show; PS1=REA''DY"
zpty -r -m shell output '*READY*'
zpty -w -n shell "$2"$'\C-t'
while zpty -r shell output; do :; done
cat typed
