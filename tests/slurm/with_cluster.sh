#!/bin/bash
# with_cluster.sh COMMAND...: runs a command beside a Slurm cluster of two nodes on loopback, kept in ./cluster.
# Each task writes its process id to cluster/task.N.
set -euo pipefail
PATH=$PATH:/usr/sbin

# The daemons listen on the address of the host's name, so that name must be a loopback one.
if [[ $(hostname -i) =~ (^| )([^1:]|1[^2]|12[^7]) ]]; then
  # shellcheck disable=SC2016 # for the inner shell
  exec unshare --uts sh -c 'hostname 127.0.0.1 && exec "$@"' sh "$0" "$@"
fi

cluster=$PWD/cluster
mkdir -m 755 "$cluster" "$cluster/state"
export SLURM_CONF=$cluster/slurm.conf

# Three ports in a row that nothing uses, below those that the kernel hands out.
until
  port=$((20000 + RANDOM % 10000))
  ! grep -qsE ":($(printf '%04X|%04X|%04X' $port $((port + 1)) $((port + 2)))) " /proc/net/tcp{,6}
do :; done

cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$cluster/munge.socket
StateSaveLocation=$cluster/state
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/%n.pid
SlurmdSpoolDir=$cluster/%n
TaskProlog=$cluster/prolog
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
ReturnToService=2
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=node1 NodeHostname=node1 NodeAddr=127.0.0.1 Port=$((port + 1)) CPUs=1
NodeName=node2 NodeHostname=node2 NodeAddr=127.0.0.1 Port=$((port + 2)) CPUs=1
PartitionName=studies Nodes=node[1-2]
CONF
cat >"$cluster/prolog" <<PROLOG
#!/bin/sh
echo \$SLURM_TASK_PID >"$cluster/task.\$SLURM_ARRAY_TASK_ID"
PROLOG
chmod +x "$cluster/prolog"

daemons=()
start() {
  "$@" >>"$cluster/log" 2>&1 &
  daemons+=($!)
}
stop() {
  local status=$?
  [ $status = 0 ] || tail -n 40 "$cluster/log" >&2
  timeout 5 scancel --me 2>/dev/null || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  exit $status
}
trap stop EXIT

wait_until() {
  local deadline=$((SECONDS + 90))
  until "$@"; do
    [ $SECONDS -lt $deadline ] || { echo "gave up waiting for: $*" >&2 && exit 1; }
    sleep 0.1
  done
}
both_nodes_idle() { [ "$(sinfo --noheader --states=idle --responding --format=%D 2>/dev/null)" = 2 ]; }

mungekey --create --keyfile="$cluster/munge.key"
start munged --foreground --force --socket="$cluster/munge.socket" --key-file="$cluster/munge.key" \
  --pid-file="$cluster/munge.pid" --seed-file="$cluster/munge.seed"
wait_until test -S "$cluster/munge.socket"
start slurmctld -D
start slurmd -D -N node1
start slurmd -D -N node2
wait_until both_nodes_idle
"$@"
