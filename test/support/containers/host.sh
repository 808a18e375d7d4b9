#!/bin/bash
# A host: a process tree with its own network, mounts, process ids and cgroups. host.js calls this script.
#
#   host.sh run DIR NAME DEBIAN_ROOT    prints "ready", and runs the host until standard input closes
#   host.sh enter DIR PROGRAM...        runs a program in it
set -euo pipefail
step=$1 dir=$2
shift 2

# Every cgroup of the host is below one of this name, in each hierarchy.
cgroup=$(basename "$dir")
hierarchies=$(findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET,FSTYPE,FS-OPTIONS)

join_cgroup() {
  while read -r path _; do echo 0 >"$path/$1/cgroup.procs"; done <<<"$hierarchies"
}

make_cgroup() {
  while read -r path _; do
    mkdir "$path/$1"
    # A cpuset of cgroup v1 starts empty, and takes no process until it is filled.
    if [[ -e $path/$1/cgroup.clone_children && -e $path/cpuset.cpus ]]; then
      for file in cpuset.cpus cpuset.mems; do cat "$path/$file" >"$path/$1/$file"; done
    fi
    # A host has many processes, but on a busy machine it would get the share of one.
    [[ ! -e $path/$1/cpu.shares ]] || echo 4096 >"$path/$1/cpu.shares"
  done <<<"$hierarchies"
}

# A cgroup can be removed only when its last process has ended.
remove_cgroups() {
  while read -r path _; do
    for _ in {1..300}; do
      [[ -d $path/$cgroup ]] || break
      find "$path/$cgroup" -depth -type d -delete 2>/dev/null || sleep 0.1
    done
    [[ ! -d $path/$cgroup ]] || { echo "$path/$cgroup is still in use" >&2 && exit 1; }
  done <<<"$hierarchies"
}

# Programs may write to the usual places, and all of it lands in DIR.
mount_folders() {
  local debian=$1
  mount -t tmpfs tmpfs /run
  for folder in usr etc opt; do
    mkdir -p "$dir/$folder" "$dir/work/$folder"
    local lower=/$folder
    [[ $folder != usr ]] || lower=$debian/usr:/usr
    mount -t overlay overlay -o "lowerdir=$lower,upperdir=$dir/$folder,workdir=$dir/work/$folder" "/$folder"
  done
  for folder in var/lib var/log; do
    mkdir -p "$dir/$folder"
    mount --bind "$dir/$folder" "/$folder"
  done
  rm -f /etc/resolv.conf
  echo 'nameserver 127.0.0.1' >/etc/resolv.conf
}

# /sys then shows only the host's own interfaces and cgroups.
mount_sys() {
  umount --recursive --lazy /sys
  mount -t sysfs -o ro sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r path type options; do
    mkdir -p "$path"
    mount -t "$type" -o "$options" "$type" "$path"
  done <<<"$hierarchies"
}

# Only the sysctls in net/ belong to a namespace, so the others become read-only. The kubelet and dockerd insist on
# some values, and are shown files that hold them.
mount_sysctls() {
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    local file
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
}

case $step in
run)
  # This process stays outside, and cleans up even if the test is killed.
  trap 'remove_cgroups; rm -rf "$dir"' EXIT
  make_cgroup "$cgroup"
  unshare --net --mount --pid --uts --ipc --fork --kill-child --propagation private "$0" confine "$dir" "$@"
  ;;
confine)
  # /proc is still the machine's, so this is the id by which others can enter.
  read -r pid _ </proc/self/stat
  echo "$pid" >"$dir/pid"
  join_cgroup "$cgroup"
  exec unshare --cgroup --mount-proc "$0" boot "$dir" "$@"
  ;;
boot)
  hostname "$1"
  mount_folders "$2"
  mount_sys
  mount_sysctls
  mount --make-rshared /
  # In cgroup v2, a cgroup that has processes cannot hand controllers down.
  make_cgroup system
  join_cgroup system
  printf '127.0.0.1 localhost %s\n' "$1" >/etc/hosts
  ip link set lo up
  echo ready
  exec tini -- cat >/dev/null
  ;;
enter)
  join_cgroup "$cgroup/system"
  exec nsenter --target "$(<"$dir/pid")" --net --mount --pid --uts --ipc --cgroup env --chdir="$PWD" "$@"
  ;;
esac
