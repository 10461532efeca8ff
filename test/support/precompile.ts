// Vitest's global setup. The tests start the bundle some 2,000 times, and compiling it is a third of each start, so it
// is compiled once here. `node $PRECOMPILED_LANES bin/lanes.js <words>` then runs the bundle from that bytecode.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { transform } from 'esbuild';
import { LANES_BIN, sandbox } from './sandbox.ts';

const BUNDLE = new URL('../../dist/lanes.mjs', import.meta.url);

const LAUNCHER = `const { readFileSync, writeFileSync } = require('node:fs');
const [source, bytecode] = [__dirname + '/lanes.js', __dirname + '/bytecode'];
const script = new (require('node:vm').Script)(readFileSync(source, 'latin1'), {
  filename: 'lanes.mjs',
  cachedData: readFileSync(bytecode),
});
if (process.env.SAVE_BYTECODE) process.on('exit', () => writeFileSync(bytecode, script.createCachedData()));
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
  const dir = mkdtempSync(join(tmpdir(), 'lanes-precompiled-'));
  const files = { 'lanes.js': asAscii(deferEmojiPattern(code)), bytecode: '', 'start.cjs': LAUNCHER };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);
  const launcher = join(dir, 'start.cjs');
  await warmUp(launcher);
  process.env.PRECOMPILED_LANES = launcher;
  return () => rmSync(dir, { recursive: true });
}

/** string-width makes this pattern as it loads, which is a tenth of a start, and needs it only outside ASCII. */
const deferEmojiPattern = (code: string) =>
  code.replace(
    /\brgiEmojiRegex=(new RegExp\("[^"]*","v"\)),/,
    'rgiEmojiRegex={test:text=>(rgiEmojiRegex=$1).test(text)},',
  );

/** ASCII is read without decoding. esbuild has escaped all else but regular expressions. */
const asAscii = (code: string) =>
  code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/**
 * Saves the bytecode of the functions that the usual commands call, which loads in less than half the time that all of
 * it would. V8 compiles any other function at its first call, so a command that fails here only slows the tests.
 */
async function warmUp(launcher: string): Promise<void> {
  const box = sandbox({ manual: true });
  box.settings({ agent: 'bot', agents: { bot: { command: box.agent('echo a > a.txt') } }, verify: 'true' });
  const tasks = box.tasks([
    { id: 'a', paths: 'a.txt', prompt: 'Write a.txt' },
    { id: 'b', paths: 'b.txt', run: 'echo b > b.txt; touch stray' },
  ]);
  for (const words of [['run', tasks], ['merge', 'a'], ['status'], ['show', 'a']])
    await box.start(process.execPath, launcher, LANES_BIN, ...words, { env: { SAVE_BYTECODE: '1' } }).done;
  await box.dispose();
}
