name: streamcheck
description: Fail a change that makes a server's Redis Streams worse, and post a summary.

inputs:
  server:
    description: A command line that starts the server, as for --spawn, or its URL.
    required: true
  known:
    description: The file of known faults, with its recording beside it. Give this or `base`.
  base:
    description: The build before the change, as a command line or a URL.
  arguments:
    description: More arguments for `streamcheck check`, parted by spaces, such as `--profile redis-7.4 --time 60s`.
  out:
    description: The folder for the reports.
    default: streamcheck-out

outputs:
  status:
    description: The exit status of `streamcheck check`.
    value: ${{ steps.check.outputs.status }}

runs:
  using: composite
  steps:
    # A program that is on PATH is used as it is. A tag has a release; any other ref is built.
    - name: Install streamcheck
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        command -v streamcheck && exit
        root=$RUNNER_TEMP/streamcheck
        archive=streamcheck-$(uname -s | sed 's/Linux/linux/; s/Darwin/macos/')-$(uname -m).tar.gz
        mkdir -p "$root/bin"
        if [ -n "$REF" ] && gh release download "$REF" --repo "$REPOSITORY" --pattern "$archive" --dir "$root"; then
          tar -xzf "$root/$archive" -C "$root/bin" streamcheck
        else
          cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$root"
        fi
        echo "$root/bin" >> "$GITHUB_PATH"

    - name: Run the gate
      id: check
      shell: bash
      env:
        SERVER: ${{ inputs.server }}
        KNOWN: ${{ inputs.known }}
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
        OUT: ${{ inputs.out }}
      run: |
        read -r -d '' -a arguments <<< "$ARGUMENTS" || true
        if [[ $SERVER =~ ^[A-Za-z+]+:// ]]; then export STREAMCHECK_TARGET=$SERVER; else arguments+=("--spawn=$SERVER"); fi
        status=0
        streamcheck check "--out=$OUT" ${KNOWN:+"--known=$KNOWN"} ${BASE:+"--base=$BASE"} "${arguments[@]}" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"
        if [ -f "$OUT/report.md" ]; then
          head -c 1000000 "$OUT/report.md" # GitHub refuses a summary of over 1 MiB
        else
          echo "streamcheck ended with status $status before it could write a report. The log has the cause."
        fi >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
