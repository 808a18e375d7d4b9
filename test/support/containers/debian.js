import { digest } from '../../../dist/src/platform/text/json.js';
import { succeed } from '../checkout.js';
import { cached } from './cache.js';

const PACKAGES = [
  'busybox-static',
  'conntrack',
  'containerd',
  'containernetworking-plugins',
  'curl',
  'docker.io',
  'iproute2',
  'iptables',
  'nftables',
  'runc',
  'tini',
];

// apt gets lists and a cache of its own, so the machine's stay as they are.
const UNPACK = `
mkdir -p apt/lists/partial apt/archives/partial usr/bin usr/sbin usr/lib
for folder in bin sbin lib; do ln -s usr/$folder $folder; done
apt=(apt-get -qq -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" -o Debug::NoLocking=1)
"\${apt[@]}" update
"\${apt[@]}" install --download-only --reinstall --no-install-recommends "$@"
for package in apt/archives/*.deb; do dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink; done
for name in ip{,6}tables{,-save,-restore}; do ln -sf xtables-nft-multi usr/sbin/$name; done
rm -r apt`;

/** A root folder with Debian's container programs, and the libraries that this machine lacks. Nothing is installed. */
export const debianRoot = () =>
  cached(`debian-${digest(PACKAGES)}`, (folder) =>
    succeed(folder, ['bash', '-eo', 'pipefail', '-c', UNPACK, 'bash', ...PACKAGES]),
  );
