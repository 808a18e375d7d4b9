// Downloads what the suites of Compose and the plain install need. They would do it too, but CI does it while it lints.
import { scratchFolder } from '../../../dist/src/testing/scratch.js';
import { reasonToSkip } from '../../e2e/releases/build.js';
import { RELEASES } from '../../e2e/releases/list.js';
import { ROOT } from '../checkout.js';
import { tool } from '../tools.js';
import { nodeImage } from './base-images.js';
import { debianRoot } from './debian.js';
import { extractCommit } from './product-images.js';
import { USES_OWN_ENGINE } from './requirements.js';

async function fetchPackagesOf({ commit }) {
  if (reasonToSkip(commit)) return;
  const scratch = await scratchFolder();
  await extractCommit(commit, scratch.dir);
  await nodeImage(scratch.dir).finally(() => scratch.remove());
}

if (!USES_OWN_ENGINE) await Promise.all([debianRoot(), nodeImage(ROOT), fetchPackagesOf(RELEASES.at(-1))]);
for (const name of ['docker-compose', 'kubectl', 'kubelet', 'coredns']) await tool(name);
