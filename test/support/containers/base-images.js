// No image can be pulled, so those that the tests need are assembled from programs, under the published images' names.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findPrograms } from '../../../dist/src/dev/programs/programs.js';
import { digest } from '../../../dist/src/platform/text/json.js';
import { succeed, userEnv } from '../checkout.js';
import { tool } from '../tools.js';
import { cached } from './cache.js';

// A recipe's script fills the working folder. `libraries` copies the system's libraries that a program loads.
export const PRELUDE = `
mkdir -p bin etc usr/bin usr/local; mkdir -m 1777 tmp
libraries() { { ldd "$1" || true; } | { grep -oE ' /(usr/)?lib[^ ]+|^\\s/lib[^ ]+' || true; } | xargs -r cp -L --parents -t .; }
busybox() { cp /usr/bin/busybox bin; for name in $(bin/busybox --list | grep -vx busybox); do ln -s busybox bin/$name; done; }
`;

/** An image with one program at `path`, which is its entry point. Some need the loader, although `ldd` does not list it. */
export const programImage = (program, path) => ({
  script: `install -D ${program} .${path}; libraries ${program}; cp -L --parents /lib*/ld-linux* .`,
  changes: [`ENTRYPOINT ["${path}"]`, 'ENV PATH=/usr/local/bin:/bin'],
});

export const busyboxImage = () => ({ script: 'busybox', changes: ['ENTRYPOINT ["/bin/sleep", "infinity"]'] });

export const natsImage = async (path = '/nats-server') =>
  programImage((await findPrograms(['nats-server']))['nats-server'], path);

/**
 * Stands in for node:22-slim. Like that image it has Bash, and neither wget nor nc. It also has an npm cache with the
 * packages of the project in `context`, so that `npm ci` needs no network.
 */
export async function nodeImage(context) {
  const prefix = dirname(dirname(await tool('node')));
  const env = { ...userEnv(), PATH: `${prefix}/bin:${userEnv().PATH}` };
  const packages = await cached(`npm-${digest(readFileSync(join(context, 'package-lock.json'), 'utf8'))}`, (folder) => {
    const script = `cp "$0"/{package.json,package-lock.json,.npmrc} .
      npm ci --include=dev --ignore-scripts --no-audit --no-fund --cache cache
      printf 'offline=true\nregistry=%s\n' "$(npm config get registry)" > npmrc
      rm -r node_modules`;
    return succeed(folder, ['bash', '-ec', script, context], env);
  });
  return {
    script: `busybox; rm bin/wget bin/nc; ln -s /bin/env usr/bin/env
      cp /bin/bash bin; libraries /bin/bash
      cp -a ${prefix}/{bin,lib} usr/local; libraries ${prefix}/bin/node
      mkdir -p root/.npm; cp -a ${packages}/cache/_cacache root/.npm; cp ${packages}/npmrc root/.npmrc
      echo root:x:0:0::/root:/bin/bash > etc/passwd`,
    changes: ['ENV PATH=/usr/local/bin:/usr/bin:/bin'],
  };
}
