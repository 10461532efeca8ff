// Bundles src into dist. Each command and the live view is a chunk of its own, loaded only when used.
// Commands that run for long use a second bundle, with all of it in one file.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

const width = fileURLToPath(new URL('../src/support/width.ts', import.meta.url));
const lazyStringWidth = {
  name: 'lazy-string-width',
  setup: (build) =>
    build.onResolve({ filter: /^string-width$/ }, ({ importer }) => (importer === width ? null : { path: width })),
};

const nothingLoadsLater = {
  name: 'nothing-loads-later',
  setup(build) {
    build.onResolve({ filter: /.*/ }, ({ kind, path }) =>
      kind === 'dynamic-import' ? { path, namespace: 'later' } : null,
    );
    build.onLoad({ filter: /.*/, namespace: 'later' }, () => ({ contents: "throw new Error('Not in this bundle');" }));
  },
};

function digestOfSources() {
  const sources = readdirSync(join(root, 'src'), { recursive: true }).filter((name) => /\.tsx?$/.test(name));
  const files = ['package.json', ...sources.sort().map((name) => join('src', name))];
  return files.reduce((hash, file) => hash.update(readFileSync(join(root, file))), createHash('sha256')).digest('hex');
}

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  external: ['libsql'],
  define: { 'process.env.NODE_ENV': '"production"', BUILD_ID: JSON.stringify(digestOfSources()) },
  // Names stay, so that a stack trace can be read.
  minifySyntax: true,
  minifyWhitespace: true,
  logLevel: 'warning',
};

// Ink imports this only when it is installed, but without chunks the import would be made at the start.
const noDevtools = {
  name: 'no-devtools',
  setup(build) {
    build.onResolve({ filter: /^react-devtools-core$/ }, ({ path }) => ({ path, namespace: 'absent' }));
    build.onLoad({ filter: /.*/, namespace: 'absent' }, () => ({ contents: 'export default undefined;' }));
  },
};

const program = {
  ...common,
  format: 'esm',
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  plugins: [lazyStringWidth, noDevtools],
};

rmSync(join(root, 'dist'), { recursive: true, force: true });
await build({ ...program, entryPoints: { main: 'src/cli/main.ts' }, outdir: 'dist', splitting: true });
await build({ ...program, entryPoints: ['src/cli/whole.ts'], outfile: 'dist/whole.mjs' });
await build({
  ...common,
  entryPoints: ['src/cli/quick-status.ts'],
  outfile: 'dist/quick-status.cjs',
  format: 'cjs',
  plugins: [nothingLoadsLater],
});
