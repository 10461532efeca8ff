#!/usr/bin/env node
const { closeSync, openSync } = require('node:fs');

const words = process.argv.slice(2);
const json = words[1] === '--json';
const isPlainStatus = words[0] === 'status' && words.length === (json ? 2 : 1);
// These may outlive the installed package, so they load all at once. A word that is not the command costs only time.
const LONG_LIVED = ['run', 'supervise', 'watch', 'wait', 'demo'];

/** Node opens chunks dozens at a time, which a low `ulimit -n` does not allow. */
function canLoadChunks() {
  const opened = [];
  try {
    while (opened.length < 44) opened.push(openSync(__filename, 'r'));
    return true;
  } catch {
    return false;
  } finally {
    for (const fd of opened) closeSync(fd);
  }
}

(async () => {
  const hasHandles = canLoadChunks();
  if (isPlainStatus && hasHandles && (await require('../dist/quick-status.cjs').quickStatus(json))) return;
  if (words.some((word) => LONG_LIVED.includes(word)) || !hasHandles) await import('../dist/whole.mjs');
  else await (await import('../dist/main.js')).main(words);
})();
