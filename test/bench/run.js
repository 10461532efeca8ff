// npm run bench [-- names…] [--rounds N]   Prints a Markdown table. A missed target is shown, and is no failure.
import { execFileSync } from 'node:child_process';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import * as commands from './commands.js';
import { night } from './night.js';
import { sandbox } from './sandbox.js';
import { stage } from './stage.js';
import * as throughput from './throughput.js';
import { review, view } from './view.js';
import { workers } from './workers.js';

const BENCHMARKS = { ...throughput, ...commands, night, sandbox, stage, view, review, workers };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' } },
});
const unknown = positionals.find((name) => !BENCHMARKS[name]);
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}

const git = execFileSync('git', ['--version'], { encoding: 'utf8' }).trim();
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}, ${git}\n`,
);
console.log('| Benchmark | Laneway | Against | Result | At most |\n| --- | --- | --- | --- | --- |');
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  for (const row of await BENCHMARKS[name](Number(values.rounds))) {
    console.log(
      `| ${row.name} | ${row.measured} | ${row.against} | ${row.result}${row.isMet ? '' : ' (missed)'} | ${row.target} |`,
    );
  }
}
