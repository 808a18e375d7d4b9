import { succeed } from '../checkout.js';
import { debianRoot } from './debian.js';
import { Host } from './host.js';

export const ROUTER = '10.200.0.1';

/**
 * Hosts on one bridge. The first is the `workstation`, where a test types its commands. It also routes between the
 * others' pods, and has no route out.
 */
export class Network {
  #hosts = [];

  async start() {
    this.workstation = await this.#startHost('workstation');
    this.workstation.address = ROUTER;
    await this.workstation.sh(`ip link add lan type bridge; ip address add ${ROUTER}/24 dev lan; ip link set lan up
      echo 1 > /proc/sys/net/ipv4/ip_forward`);
  }

  /** Starts a host with an `address`, and a `podCidr` that the others can reach. */
  async addHost(name) {
    const host = await this.#startHost(name);
    const number = this.#hosts.indexOf(host) + 1;
    Object.assign(host, { address: `10.200.0.${number}`, podCidr: `10.244.${number}.0/24` });
    // Only this machine sees the process ids of both. Each end of the cable is created within its host.
    const cable = `ip link add host${number} netns ${this.workstation.pid} type veth peer name eth0 netns ${host.pid}`;
    await succeed('/', cable.split(' '), { PATH: `${await debianRoot()}/usr/bin:/usr/sbin:/usr/bin` });
    await this.workstation.sh(
      `ip link set host${number} master lan up; ip route add ${host.podCidr} via ${host.address}`,
    );
    await host.sh(
      `ip address add ${host.address}/24 dev eth0; ip link set eth0 up; ip route add default via ${ROUTER}`,
    );
    return host;
  }

  async stop() {
    await Promise.all(this.#hosts.map((host) => host.stop()));
  }

  async #startHost(name) {
    const host = await Host.start(name);
    this.#hosts.push(host);
    return host;
  }
}
