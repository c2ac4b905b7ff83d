#compdef utrace
# Zsh completion for utrace. utrace itself works out the candidates.

local -a answer open closed
local kind count line

answer=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
kind=${answer[1]% *}
count=${answer[1]#* }

if [[ $kind == command ]]; then
	shift $((count + 1)) words
	((CURRENT -= count + 1))
	_normal
	return
fi

compset -p $count
case $kind in
files) _files ;;
users) _users ;;
words)
	for line in "${(@)answer[2,-1]}"; do
		if [[ ${line%%$'\t'*} == *= ]]; then
			open+=("${line/$'\t'/:}")
		else
			closed+=("${line/$'\t'/:}")
		fi
	done
	_describe argument closed -- open -S ''
	;;
esac
