#!/usr/bin/env bash
# Each scenario in third_party.tsv must give the finding that stands beside it, on the server that it is for.
#   third_party.sh STREAMCHECK TOOLS    # the servers are installed under TOOLS
set -euo pipefail
cd "$(dirname "$0")/../.."
table=tests/outside/third_party.tsv

# Each gets a server of its own, since some leave it in no state to run another.
shows() {
  local output
  output=$("$1" replay --spawn "$2" --profile redis-7.4 "scenarios/$3.yaml") || true
  grep -Eq "^failed .*[:,] $4(,|\$)" <<<"$output" || { echo "$3 does not give $4:" "$(grep '^failed' <<<"$output")"; return 1; }
}
export -f shows

for server in $(cut -f 1 "$table" | uniq); do
  command=$(.ci/servers "$2" "$server")
  grep "^$server" "$table" | cut -f 2,3 | xargs -L 1 -P 3 bash -c 'shows "$@"' - "$1" "$command"
  echo "$server has the faults of its $(grep -c "^$server" "$table") scenarios"
done
