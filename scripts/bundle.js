// Bundles the compiled command, the SDK and the built-in functions into a few files in dist/bundle, because a role
// spends most of its start finding and reading modules. Programs that import the package get the unbundled files.
// The web page in ui/ is bundled into the same folder.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

const BUNDLE = resolve('dist/bundle');

/** The libraries that every role loads. zod stays outside, because users' schemas must use the same copy as ours. */
const BUNDLED = ['@exodus/bytes', 'commander', 'fastest-levenshtein', 'nats', 'pino', 'yaml'];

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const urlFromBundle = (path) => `new URL(${JSON.stringify(relative(BUNDLE, path))}, import.meta.url).href`;

/**
 * Keeps each module's `import.meta.url` at its unbundled file, so that relative paths still work, and resolves
 * 'clusterbus' to the bundled SDK.
 */
const keepModuleUrls = {
  name: 'keep-module-urls',
  setup(plugin) {
    plugin.onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (!path.startsWith(resolve('dist'))) return undefined;
      const contents = readFileSync(path, 'utf8')
        .replaceAll('import.meta.url', () => urlFromBundle(path))
        .replaceAll("import.meta.resolve('clusterbus')", () => urlFromBundle(join(BUNDLE, 'sdk.js')));
      return { contents };
    });
  },
};

const program = await build({
  entryPoints: { program: 'dist/src/cli/run.js', sdk: 'dist/src/index.js' },
  outdir: BUNDLE,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
  // The libraries are CommonJS.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  plugins: [keepModuleUrls],
  // The output is then the same wherever node_modules lies.
  preserveSymlinks: true,
  write: false,
  metafile: true,
  logLevel: 'warning',
});

const page = await build({
  entryPoints: ['ui/page.tsx', 'ui/page.css', 'ui/index.html', 'ui/icon.svg'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir: BUNDLE,
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome111', 'firefox115', 'safari16.4'],
  preserveSymlinks: true,
  write: false,
  metafile: true,
  logLevel: 'warning',
});

const outputFiles = [...program.outputFiles, ...page.outputFiles];
const libraries = new Set(
  Object.keys({ ...program.metafile.inputs, ...page.metafile.inputs }).flatMap(
    (path) => /.*node_modules\/(@.+?\/)?[^/]+/.exec(path)?.[0] ?? [],
  ),
);
const licences = [...libraries].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`# ${name} ${version} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
    '\n\n',
  );
});

const wanted = new Map(outputFiles.map(({ path, text }) => [basename(path), text])).set(
  'LICENSES.txt',
  licences.join('\n\n'),
);
mkdirSync(BUNDLE, { recursive: true });
// Unchanged files are left alone, so that a build that changes nothing cannot disturb a process that is starting.
for (const name of readdirSync(BUNDLE)) {
  if (wanted.get(name) === readFileSync(join(BUNDLE, name), 'utf8')) wanted.delete(name);
  else rmSync(join(BUNDLE, name));
}
for (const [name, text] of wanted) writeFileSync(join(BUNDLE, name), text);
