/** The commands call these. Their contract is `BundlePreview` in src/runtime/loading/bundle-preview.ts. */
export const preview = {};
