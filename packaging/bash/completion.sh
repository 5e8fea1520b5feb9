# shellcheck shell=bash disable=SC2034 # bash-completion's functions read our local variables.
# Completion for srt-proxy, srt-ctl, srt-launch and srt.
#
# An option is listed as NAME if it takes no value, NAME=file if that is a path, and NAME=text otherwise.

_srt_launch_options() {
  echo -s=file --settings=file --profile=text --allow-domain=text --allow-local-port=text --allow-read=file \
    --allow-write=file --deny-read=file --deny-write=file --scratch=file --ask --ask-timeout=text --end-with=text \
    --guard-file=file --secret-file=file --publish=text -c=text --control-fd=text --proxy-socket=file --proxy-policy \
    --violations=file --annotate --command-id=text --command-text=text --dry-run --doctor -d --debug --relay=text \
    --project=file --sentinel-key=file --proxy-on-demand -V --version -h --help
}

_srt_proxy_options() {
  case $1 in
    ca) echo --cert=file --key=file --common-name=text --days=text --permit=text -h --help ;;
    check | password) echo -h --help ;;
    explain) echo --settings=file --workload=text --method=text --address=text --listen-any-interface --json -h --help ;;
    firewall) echo --settings=file --interface=text --bridge-port=text --listener=text -h --help ;;
    suggest) echo --settings=file -h --help ;;
    *)
      echo --settings=file --listen=text --listen-fd=text --listen-any-interface --control-socket=file \
        --admin-socket=file --watch \
        --metrics-listen=text --audit-log=file --workers=text --upstream-ca=file --lifeline-fd=text --attach-fd=text \
        --host-fd=text -d --debug -h --help --version --decider-command=text --decider-fd=text --decider-in=text \
        --decider-out=text --ca-fd=text --strip-response-header=text --plaintext-header-set --allow-upgrades --http2 \
        --parent-proxy=text --parent-proxy-token-file=file
      ;;
  esac
}

_srt_ctl_options() {
  local api='--admin-socket=file --address=text --cert=file --key=file --cacert=file -h --help'
  case $1 in
    put) echo "$api" --file=file ;;
    get | delete | list) echo "$api" ;;
    token) echo --key=file --issuer=text --audience=text --subject=text --ttl=text --allow-domain=text --claims=text -h --help ;;
    approve | refusals | withdraw) echo --sandbox=text -h --help ;;
    allow) echo --sandbox=text --save -h --help ;;
    sandboxes | suggest) echo -h --help ;;
    jwks) echo --key=file -h --help ;;
    *) echo --help --version ;;
  esac
}

_srt_offer() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur"); }
_srt_takes_value() { [[ " $options" == *" $1="* ]]; }

# Completes one of $options, or its value. Fails if the word is neither.
_srt_option() {
  if _srt_takes_value "$prev"; then
    [[ " $options" != *" $prev=file"* ]] || _filedir
  elif [[ $cur == -* ]]; then
    local names=${options//=file/}
    _srt_offer "${names//=text/}"
  else
    return 1
  fi
  return 0
}

# The proxy's arguments begin at word $1.
_srt_proxy_from() {
  local subcommand=${words[$1]} options
  options=$(_srt_proxy_options "$subcommand")
  if _srt_option; then
    return
  elif ((cword == $1)); then
    _srt_offer 'ca check explain firewall password suggest'
  elif [[ $subcommand == check || $subcommand == suggest ]]; then
    _filedir
  fi
}

# Sets `start` to the index in COMP_WORDS where the sandboxed command begins. Fails if the cursor is before that.
_srt_find_command() {
  local at
  for ((at = 1; at <= cword; at++)); do
    if [[ ${words[at]} == -- ]] && ((at < cword)); then
      ((at++))
      break
    fi
    [[ ${words[at]} == -* ]] || break
    if _srt_takes_value "${words[at]}"; then ((at++)); fi
  done
  ((at <= cword)) || return 1

  # Bash splits words at = and :, and `words` has them joined again.
  local IFS='' joined=''
  for ((start = 0; start < COMP_CWORD; start++)); do
    [[ $joined != "${words[*]:0:at}" ]] || break
    joined+=${COMP_WORDS[start]}
  done
}

_srt_proxy() {
  local cur prev words cword split
  _init_completion -s -n : || return
  _srt_proxy_from 1
}

_srt_ctl() {
  local cur prev words cword split options
  _init_completion -s -n : || return
  options=$(_srt_ctl_options "${words[1]}")
  _srt_option || ((cword > 1)) || _srt_offer 'put get delete list token jwks sandboxes approve refusals allow withdraw suggest'
}

_srt_launch() {
  local cur prev words cword split options start is_srt=''
  _init_completion -s -n : || return
  options=$(_srt_launch_options)
  [[ ${1##*/} != srt ]] || is_srt=yes
  if [[ $is_srt && ${words[1]} == proxy ]] && ((cword > 1)); then
    _srt_proxy_from 2
  elif _srt_find_command; then
    _command_offset "$start"
    if [[ $is_srt && proxy == "$cur"* ]] && ((cword == 1)); then COMPREPLY+=(proxy); fi
  else
    _srt_option
  fi
}

complete -F _srt_ctl srt-ctl
complete -F _srt_proxy srt-proxy
complete -F _srt_launch srt-launch srt
