// Downloads what the suites of Compose and the plain install need. They would do it too, but CI does it while it lints.
import { ROOT } from '../checkout.js';
import { tool } from '../tools.js';
import { nodeImage } from './base-images.js';
import { debianRoot } from './debian.js';

await Promise.all([debianRoot(), nodeImage(ROOT)]);
for (const name of ['docker-compose', 'kubectl', 'kubelet', 'coredns']) await tool(name);
