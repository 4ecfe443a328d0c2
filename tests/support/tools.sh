# For the tests of `gangway`: a home of their own, and real servers in namespaces of their own.
CHECKOUT=$(realpath "$SUPPORT/../..")
downloads=${XDG_CACHE_HOME:-$HOME/.cache}/gangway
export XDG_CACHE_HOME=$PWD/.cache XDG_CONFIG_HOME=$PWD/.config XDG_STATE_HOME=$PWD/.state
export XDG_DATA_HOME=$PWD/.data
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
mpi_on_loopback='OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl=self,vader'
export $mpi_on_loopback

# exits STATUS COMMAND...: its output is then in `out`, and its messages in `messages`.
exits() {
  local expected=$1 status=0
  shift
  "$@" >out 2>messages || status=$?
  [ $status = "$expected" ] || fail "'$*' exited with $status:"$'\n'"$(cat out messages)"
}

eventually() {
  for _ in {1..600}; do
    if "$@" >/dev/null 2>&1; then return; fi
    sleep 0.1
  done
  fail "'$*' never came true"
}

gone() { ! pgrep --exact "$1"; }

# Starts the script again with only a loopback network, since `mpirun` listens on every address.
offline() {
  if [ -z "${ISOLATED-}" ]; then
    local apart=(unshare --net)
    [ "$(id -u)" = 0 ] || apart+=(--map-root-user)
    "${apart[@]}" true || skip "MPI needs a network namespace"
    ISOLATED=1 BASH_ENV=$SUPPORT/script.sh exec "${apart[@]}" bash "$0"
  fi
  ip link set lo up
}

# The same for servers. They end with the script, and the users and files that it adds exist only
# for it.
isolate() {
  if [ -z "${ISOLATED-}" ]; then
    [ "$(id -u)" = 0 ] && unshare --net --mount --pid --fork true ||
      skip "the servers need root, and namespaces"
    fetch_sshd
    ISOLATED=1 BASH_ENV=$SUPPORT/script.sh \
      exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc bash "$0"
  fi
  ip link set lo up
  # With no address but 127.0.0.1, Slurm's look-ups find nothing.
  ip address add 127.0.0.2/8 dev lo
  hostname localhost
  mount -t tmpfs -o mode=755 none /run
  mkdir -p /run/sshd /run/bin /run/local/.ssh /run/tester/.ssh
  {
    echo 'root:*:0:0::/run/local:/bin/bash'
    echo 'tester:*:4242:4242::/run/tester:/bin/sh'
    echo 'sshd:*:4243:4243::/run/sshd:/bin/false'
  } >/run/passwd
  mount --bind /run/passwd /etc/passwd
  export HOME=/run/local SLURM_CONF=/run/slurm/slurm.conf
  unset SSH_AUTH_SOCK
}

# Unpacked and not installed, since installing it would open the machine to logins.
fetch_sshd() {
  export SSHD_ROOT=
  if [ -x /usr/sbin/sshd ]; then return; fi
  SSHD_ROOT=$downloads/sshd
  mkdir -p "$SSHD_ROOT"
  (
    cd "$SSHD_ROOT"
    flock 9
    if [ ! -x usr/sbin/sshd ]; then
      apt-get -qq download libwrap0 openssh-server ||
        { apt-get -qq update && apt-get -qq download libwrap0 openssh-server; }
      for package in *.deb; do dpkg --extract "$package" .; done
    fi
  ) 9>"$SSHD_ROOT/lock"
}

# `ssh box` logs in as tester, who finds the programs of /run/bin first.
start_sshd() {
  ssh-keygen -q -t ed25519 -N '' -f /run/host-key
  ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
  cp ~/.ssh/id_ed25519.pub /run/tester/.ssh/authorized_keys
  chown -R 4242 /run/tester
  echo "[127.0.0.1]:2222 $(cat /run/host-key.pub)" >~/.ssh/known_hosts
  printf '%s\n' 'Host behind' 'ProxyJump box' 'Host *' 'HostName 127.0.0.1' 'Port 2222' \
    'User tester' 'BatchMode yes' >~/.ssh/config
  printf '%s\n' 'ListenAddress 127.0.0.1:2222' 'HostKey /run/host-key' 'PidFile /run/sshd.pid' \
    'PasswordAuthentication no' 'KbdInteractiveAuthentication no' \
    "SetEnv PATH=/run/bin:/usr/bin:/bin SLURM_CONF=$SLURM_CONF $mpi_on_loopback" >/run/sshd.conf
  LD_LIBRARY_PATH=$SSHD_ROOT/usr/lib/x86_64-linux-gnu \
    "$SSHD_ROOT/usr/sbin/sshd" -f /run/sshd.conf -E "$PWD/sshd.log"
  eventually ssh box true
}

# on_target NAME LINE: a stand-in for one of the target's programs.
on_target() {
  printf '#!/bin/sh\n%s\n' "$2" >"/run/bin/$1"
  chmod +x "/run/bin/$1"
}

# One node, with four cores and two GPUs that exist only in its configuration.
start_slurm() {
  mkdir -p /run/slurm/{state,node} /run/munge
  mungekey --create --keyfile=/run/slurm/key
  munged --key-file=/run/slurm/key --log-file=/run/slurm/munged.log --seed-file=/run/slurm/seed
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/node
SlurmctldLogFile=/run/slurm/slurmctld.log
SlurmdLogFile=/run/slurm/slurmd.log
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MailProg=/bin/true
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:a100:2
PartitionName=gpu Nodes=localhost Default=YES
PartitionName=closed Nodes=localhost State=DOWN
END
  # Slurm wants device files: these are /dev/null and /dev/zero.
  mknod /run/slurm/gpu0 c 1 3
  mknod /run/slurm/gpu1 c 1 5
  echo 'Name=gpu Type=a100 File=/run/slurm/gpu[0-1]' >/run/slurm/gres.conf
  echo 'CgroupPlugin=cgroup/v1' >/run/slurm/cgroup.conf
  slurmctld
  slurmd
  eventually sh -c 'sinfo --noheader --partition=gpu --format=%T | grep -x idle'
}

# manual TEST [PAGE]: the manual's commands that this test is to run.
manual() { python3 "$SUPPORT/manual.py" "$@"; }

# editor_accepts COUNT: the commands that the build has written for an editor.
editor_accepts() {
  python3 - "$1" <<'END'
import json, subprocess, sys
entries = json.load(open("build/compile_commands.json"))
assert len(entries) == int(sys.argv[1])
for entry in entries:
    subprocess.run(entry["arguments"] + ["-fsyntax-only", "-Werror", "-Qunused-arguments"], cwd=entry["directory"], check=True)
END
}

# Commands that print `is 500000500000` four times.
four_projects='for language in c c++ fortran cuda; do
  gangway new "$language" --lang "$language" && (cd "$language" && gangway run) || exit
done'
