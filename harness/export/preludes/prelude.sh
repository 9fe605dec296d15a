#!/usr/bin/env bash
# Written by `streamcheck export`. It needs Bash 4.4 and redis-cli 7, to which it passes its own arguments: -p 6666.
# REDIS_CLI names another client. redis-cli's JSON does not tell a status from a string, or one nil from another.
# shellcheck disable=SC2016,SC2034,SC2317,SC2329
set -u
export LC_ALL=C
options=("$@") failures=0
pipes=$(mktemp -d) || exit
trap 'rm -rf "$pipes"' EXIT
declare -A process input output sent

fail() {
  printf 'FAIL %s, line %s: %s\n' "$test" "${BASH_LINENO[-4]}" "$1"
  exit 1
}

# Each client is a redis-cli of its own, which reads commands from one pipe and prints to another.
open() {
  local to from
  mkfifo "$pipes/in" "$pipes/out"
  "${REDIS_CLI:-redis-cli}" "${options[@]}" --no-auth-warning --quoted-json "-$protocol" <"$pipes/in" >"$pipes/out" 2>&1 &
  exec {to}>"$pipes/in" {from}<"$pipes/out"
  rm "$pipes/in" "$pipes/out"
  process[$1]=$! input[$1]=$to output[$1]=$from
  call "$1" PING; expect '"PONG"'
}

drop() {
  [[ ${process[$1]-} ]] || return 0
  local to=${input[$1]} from=${output[$1]}
  kill "${process[$1]}" 2>/dev/null
  wait "${process[$1]}" 2>/dev/null
  exec {to}>&- {from}<&-
  unset "process[$1]"
}

drop_all() { for client in "${!process[@]}"; do drop "$client"; done; }

# Connections are renewed now and then, since a server may tie each to a thread.
renew() { (($1 % 200 != 199)) || drop_all; }

send() {
  [[ ${process[$1]-} ]] || open "$1"
  sent[$1]=$2
  printf '%s\n' "$2" >&"${input[$1]}"
}

receive() {
  asked=${sent[$1]}
  IFS= read -r -t 10 -u "${output[$1]}" reply || fail "$asked: no reply within 10 s"
}

call() { send "$1" "$2"; receive "$1"; }

expect_blocked() {
  ! IFS= read -r -t 0.1 -u "${output[$1]}" reply || fail "${sent[$1]}: got $reply, and should be blocked"
}

# The arguments are exact text and holes in turn. A hole is id, help, text (the rest of a string) or LOW..HIGH.
matches() {
  local rest=$reply form
  while [[ $rest == "$1"* ]]; do
    rest=${rest:${#1}}
    (($# > 1)) || { [[ -z $rest ]]; return; }
    case $2 in
      id) form='^"[0-9]+-[0-9]+"' ;;
      help) form='^\[("([^"\]|\\+.)*",?)+\]' ;;
      text) form='^ ([^"\]|\\+.)*"' ;;
      *) form='^-?[0-9]{1,19}' ;;
    esac
    [[ $rest =~ $form ]] || return 1
    [[ $2 != *..* ]] || ((${2%..*} <= BASH_REMATCH[0] && BASH_REMATCH[0] <= ${2#*..})) || return 1
    rest=${rest:${#BASH_REMATCH[0]}}
    shift 2
  done
  return 1
}

expect() { matches "$@" || fail "$asked: got $reply, and should be $*"; }

run() {
  test=$1 protocol=$2
  if (trap drop_all EXIT; "$test"); then echo "ok $test"; else failures=$((failures + 1)); fi
}
