#!/usr/bin/env bash
# Redis's own stream tests, in external mode, against `streamcheck serve`. Needs tclsh.
#   tcl_suite.sh STREAMCHECK SOURCE    # SOURCE is the Redis 7.0.15 tree that harness/benches/mutants/build.py unpacks
set -euo pipefail
port=${PORT:-7399}
"$1" serve --port "$port" --profile redis-7.0 --upstream-bugs &
trap 'kill $!' EXIT

# These need LPUSH, SADD, command statistics, a reload of the log under a blocked reader, and RESTORE.
# The tag below leaves out replication.
skips=()
for name in \
  "XREAD: XADD + DEL + LPUSH should not awake client" \
  "Blocking XREADGROUP: key type changed with transaction" \
  "XGROUP DESTROY should unblock XREADGROUP with -NOGROUP" \
  "Consumer without PEL is present in AOF after AOFRW" \
  "Loading from legacy (Redis <= v6.2.x, rdb_ver < 10) persistence"; do
  skips+=(--skiptest "$name")
done
cd "$2"
tclsh tests/test_helper.tcl --host 127.0.0.1 --port "$port" --singledb --ignore-encoding --ignore-digest --durable \
  --single unit/type/stream --single unit/type/stream-cgroups --tags "-needs:repl" "${skips[@]}"
