import { heldOn } from './member/held.js';
import { contentsOf } from './plan/contents.js';
import { forecast } from './plan/index.js';
import { loadTemplate } from './render/index.js';
import { scopesAmong } from './render/kinds.js';
import { cleanManifest } from './render/manifests.js';
import { standingsIn } from './rollout/standings.js';
import { selectsMember } from './rollout/target.js';

/** The commands call these. Their contract is `BundlePreview` in src/runtime/loading/bundle-preview.ts. */
export const preview = {
  heldOn,
  contentsOf,
  cleanManifest,
  scopesAmong,
  loadTemplate,
  selectsMember,
  forecast,
  standingsIn,
};
