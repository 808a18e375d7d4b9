import { execFileSync } from 'node:child_process';

const SYSCTLS = [
  'kernel/keys/root_maxbytes',
  'kernel/keys/root_maxkeys',
  'kernel/panic',
  'kernel/panic_on_oops',
  'net/bridge/bridge-nf-call-iptables',
  'net/ipv4/conf/all/route_localnet',
  'net/ipv4/ip_forward',
  'net/netfilter/nf_conntrack_max',
  'vm/overcommit_memory',
  'vm/panic_on_oom',
];

const SURVEY = `
cat /proc/self/mounts
ls /sys/class/net
find /sys/fs/cgroup -maxdepth 2 -regex '.*/\\(clusterbus-host-.*\\|docker\\|k8s.io\\|kubepods\\)'
ls -d /etc/{cni,docker,kubernetes} /opt/{cni,containerd} /run/{containerd,docker} /var/lib/{containerd,docker,kubelet}
cd /proc/sys && grep . ${SYSCTLS.join(' ')}
true`;

/** What engines and nodes are known to change on a machine: mounts, interfaces, cgroups, folders and sysctls. */
export const machineState = () => execFileSync('bash', ['-c', SURVEY], { encoding: 'utf8', stdio: 'pipe' }).split('\n');

const sysctlOf = (line) => SYSCTLS.find((name) => line.startsWith(`${name}:`));

/** The lines of `machineState` that have gone or come. A sysctl that came with a kernel module has changed no value. */
export function changesSince(before) {
  const now = machineState();
  const come = now.filter((line) => !before.includes(line) && !sysctlOf(line));
  return [...before.filter((line) => !now.includes(line)), ...come];
}
