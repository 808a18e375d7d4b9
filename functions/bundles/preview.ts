import { heldOn } from './member/held.js';
import { loadTemplate } from './render/index.js';
import { scopesAmong } from './render/kinds.js';
import { cleanManifest } from './render/manifests.js';

/** The commands call these. Their contract is `BundlePreview` in src/runtime/loading/bundle-preview.ts. */
export const preview = { heldOn, cleanManifest, scopesAmong, loadTemplate };
