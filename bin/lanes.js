#!/usr/bin/env node
const words = process.argv.slice(2);
const json = words[1] === '--json';
const isPlainStatus = words[0] === 'status' && words.length === (json ? 2 : 1);

(async () => {
  if (isPlainStatus && (await require('../dist/quick-status.cjs').quickStatus(json))) return;
  await (await import('../dist/main.js')).main(words);
})();
