#!/usr/bin/env node
const words = process.argv.slice(2);
const json = words[1] === '--json';
const isPlainStatus = words[0] === 'status' && words.length === (json ? 2 : 1);
// These may outlive the installed package, so they load all at once. A word that is not the command costs only time.
const LONG_LIVED = ['run', 'supervise', 'watch', 'wait', 'demo'];

(async () => {
  if (isPlainStatus && (await require('../dist/quick-status.cjs').quickStatus(json))) return;
  if (words.some((word) => LONG_LIVED.includes(word))) await import('../dist/whole.mjs');
  else await (await import('../dist/main.js')).main(words);
})();
