// Vitest's global setup. The tests start the bundle some 2,000 times, and compiling it is a third of each start, so it
// is compiled once here. `node $PRECOMPILED_LANES bin/lanes.js <words>` then runs the bundle from that bytecode.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { transform } from 'esbuild';

const BUNDLE = new URL('../../dist/lanes.mjs', import.meta.url);

const LAUNCHER = `const read = (name) => require('node:fs').readFileSync(__dirname + name);
const script = new (require('node:vm').Script)(read('/lanes.js').toString(), { cachedData: read('/bytecode') });
process.argv.splice(1, 1);
const url = ${JSON.stringify(BUNDLE)};
script.runInThisContext()(require('node:module').createRequire(url), { url });
`;

export default async function precompile(): Promise<() => void> {
  // Node keeps bytecode only for a script, which has no `import`.
  const { code } = await transform(readFileSync(BUNDLE, 'utf8'), {
    format: 'cjs',
    platform: 'node',
    target: 'node20.19',
    supported: { 'dynamic-import': false },
    define: { 'import.meta': '__meta' },
    banner: "(function (require, __meta) { 'use strict';",
    footer: '})',
    minifyWhitespace: true,
  });
  // V8 would otherwise leave each function to be compiled at its first call.
  setFlagsFromString('--no-lazy');
  const script = new Script(code, { filename: 'lanes.mjs' });
  setFlagsFromString('--lazy');

  const dir = mkdtempSync(join(tmpdir(), 'lanes-precompiled-'));
  const files = { 'lanes.js': code, bytecode: script.createCachedData(), 'start.cjs': LAUNCHER };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);
  process.env.PRECOMPILED_LANES = join(dir, 'start.cjs');
  return () => rmSync(dir, { recursive: true });
}
