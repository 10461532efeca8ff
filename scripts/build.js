// Bundles src into one file in dist/, and writes the licence notices of the bundled packages beside it.
// A module that is only imported with `import()` is in the same file, but is not evaluated until it is needed.
// The package's client, which starts that file for each call, and its types go beside it.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const BUNDLE = 'lanes.mjs';
const NOTICES = 'THIRD-PARTY-NOTICES.txt';
/** Packages under the MIT licence that ship no licence file, each with the copyright line from its source files. */
const MIT_WITHOUT_A_FILE = { 'yoga-layout': 'Copyright (c) Meta Platforms, Inc. and affiliates.' };

function digestOfSources() {
  const sources = readdirSync(join(root, 'src'), { recursive: true }).filter((name) => /\.tsx?$/.test(name));
  const files = ['package.json', ...sources.sort().map((name) => join('src', name))];
  return files.reduce((hash, file) => hash.update(readFileSync(join(root, file))), createHash('sha256')).digest('hex');
}

// Ink imports this only when it is installed, but in a single file the import would be made at the start.
const noDevtools = {
  name: 'no-devtools',
  setup(build) {
    build.onResolve({ filter: /^react-devtools-core$/ }, ({ path }) => ({ path, namespace: 'absent' }));
    build.onLoad({ filter: /.*/, namespace: 'absent' }, () => ({ contents: 'export default undefined;' }));
  },
};

/** The folders of the packages that have code in the bundle. */
function bundledPackages({ outputs }) {
  const files = Object.entries(outputs[`dist/${BUNDLE}`].inputs).filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  return [...new Set(files.flatMap(([file]) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []))];
}

function noticeOf(folder) {
  const read = (file) => readFileSync(join(root, folder, file), 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const texts = files.length > 0 ? files.sort().map(read) : [standardLicence(name, license)];
  return [`${name} ${version} (${license})`, ...texts.map((text) => text.trim())].join('\n\n');
}

function standardLicence(name, license) {
  const copyright = MIT_WITHOUT_A_FILE[name];
  if (!copyright || license !== 'MIT')
    throw new Error(`${name} is bundled but has no licence file. Add its notice to scripts/build.js.`);
  return readFileSync(join(root, 'LICENSE'), 'utf8').replace(/^Copyright .*/m, copyright);
}

rmSync(join(root, 'dist'), { recursive: true, force: true });
const forNode = { absWorkingDir: root, bundle: true, format: 'esm', platform: 'node', target: 'node20.19' };
const client = Promise.all([
  build({ ...forNode, entryPoints: ['src/api/public/client.ts'], outfile: 'dist/client.mjs' }),
  promisify(execFile)(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.package.json'], {
    cwd: root,
  }),
]);
const { metafile } = await build({
  ...forNode,
  entryPoints: ['src/cli/main.ts'],
  outfile: `dist/${BUNDLE}`,
  // V8 checks every regular expression literal as it reads the file, and Unicode properties are slow to check.
  supported: { 'regexp-unicode-property-escapes': false },
  external: ['libsql', '@temporalio/*'],
  define: { 'process.env.NODE_ENV': '"production"', BUILD_ID: JSON.stringify(digestOfSources()) },
  banner: {
    js: [
      `// The licences of the libraries in this file are in ${NOTICES}.`,
      // Bundled CommonJS packages still call require() for Node's own modules.
      "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    ].join('\n'),
  },
  plugins: [noDevtools],
  // Names stay, so that a stack trace can be read.
  minifySyntax: true,
  minifyWhitespace: true,
  metafile: true,
  logLevel: 'warning',
});
await client;

const notices = [...new Set(bundledPackages(metafile).map(noticeOf))].sort();
const introduction = `${BUNDLE} contains code from the packages below, each under its own licence.`;
writeFileSync(join(root, 'dist', NOTICES), `${[introduction, ...notices].join(`\n\n${'='.repeat(100)}\n\n`)}\n`);
