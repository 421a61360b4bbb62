#!/bin/bash
# Times a sweep of 64 points against the same 64 runs.
set -euo pipefail
export LC_ALL=C

if [ $# -lt 2 ]; then
  echo "Usage: tools/bench/sweep.sh PROGRAM INPUT [ROUNDS]
Example: tools/bench/sweep.sh build/warpline traces/captured/spmv.wlt 3" >&2
  exit 2
fi
program=$1 input=$2 rounds=${3:-3} cores=$(nproc)
banks=(10 20 30 40 50 60 70 80)
latencies=(300 400 500 600 700 800 900 1000)

run_options() {
  for bank in "${banks[@]}"; do
    for latency in "${latencies[@]}"; do echo "--set=l2.banks=$bank --set=dram.latency=$latency"; done
  done
}
runs() { run_options | xargs -L 1 -P "$1" "$program" run "$input" --csv --jobs 1; }
sweep() {
  local IFS=,
  "$program" sweep "$input" --vary "l2.banks=${banks[*]}" --vary "dram.latency=${latencies[*]}" --csv
}

# Prints wall, user and system seconds.
timed() {
  local TIMEFORMAT='%R %U %S'
  { time "$@" >/dev/null 2>&3; } 3>&2 2>&1
}

echo "$cores cores, load $(cut -d ' ' -f 1 /proc/loadavg); wall / CPU seconds"
printf '%18s %18s %18s %12s %10s\n' "runs one by one" "runs on all cores" sweep "wall ratio" "CPU ratio"
for ((round = 0; round < rounds; ++round)); do
  serial=$(timed runs 1)
  parallel=$(timed runs "$cores")
  swept=$(timed sweep)
  # The wall ratio is the sweep's time over that of the runs one by one, divided by the cores.
  awk -v cores="$cores" '{
    for (i = 1; i <= 7; i += 3) printf "%9.2f / %6.2f ", $i, $(i + 1) + $(i + 2)
    printf "%12.2f %10.2f\n", $7 / ($1 / cores), ($8 + $9) / ($2 + $3)
  }' <<<"$serial $parallel $swept"
done
echo "load $(cut -d ' ' -f 1 /proc/loadavg) at the end"
