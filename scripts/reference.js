// Writes docs/reference.md from the built command's help, schemas/ and reference-end.md. `--print` only prints it.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const LANES = fileURLToPath(new URL('../bin/lanes.js', import.meta.url));
const GLOBAL_OPTIONS = /\nGlobal options:\n( .*\n)+/;

async function help(...words) {
  // The environment is empty because yargs reads settings from it, and the page must be the same everywhere.
  return (await promisify(execFile)(process.execPath, [LANES, ...words, '--help'], { env: {} })).stdout;
}

const fenced = (text) => `\`\`\`text\n${text}\`\`\``;
const alternatives = (schema) => (schema.anyOf ? schema.anyOf.flatMap(alternatives) : [schema]);

function valueWords(schema) {
  const options = alternatives(schema);
  const isNumber = options.some(({ type }) => type === 'integer' || type === 'number');
  const words = options.flatMap(({ type, enum: choices, pattern }) => {
    if (choices) return choices.map((choice) => `\`${choice}\``);
    if (pattern) return isNumber ? [] : 'time';
    return (
      { array: 'list', object: 'keys', boolean: ['`true`', '`false`'], integer: 'number', number: 'number' }[type] ??
      'text'
    );
  });
  return [...new Set(words)].join(', ');
}

function keyRows(schema, prefix = '') {
  return alternatives(schema).flatMap(({ properties = {}, additionalProperties }) => [
    ...Object.entries(properties)
      .filter(([key]) => key !== '$schema')
      .flatMap(([key, value]) => {
        const fallback = value.default === undefined ? '' : ` Default: \`${value.default}\`.`;
        const meaning = value.description.replace(/[|<]/g, '\\$&');
        const row = `| \`${prefix}${key}\` | ${valueWords(value)} | ${meaning}${fallback} |`;
        return [row, ...keyRows(value, `${prefix}${key}.`)];
      }),
    ...(additionalProperties ? keyRows(additionalProperties, `${prefix}<name>.`) : []),
  ]);
}

const keyTable = (schema) => ['| Key | Value | Meaning |', '| --- | --- | --- |', ...keyRows(schema)].join('\n');
const schemaOf = (name) => JSON.parse(read(`../schemas/${name}.schema.json`));

const overview = await help();
const commands = [];
for (const [name] of overview.matchAll(/(?<=^ {2}lanes )[a-z-]+/gm))
  commands.push(`### ${name}`, fenced((await help(name)).replace(GLOBAL_OPTIONS, '')));

const page = [
  '<!-- Written by scripts/reference.js: change the help, the schemas or scripts/reference-end.md, and run it. -->',
  '# Reference',
  '[Commands](#commands) · [Settings](#settings) · [Task keys](#task-keys) · [Exit codes](#exit-codes) · [Environment](#environment) · [JSON](#json)',
  '## Commands',
  'Every command works from any folder of any worktree. A flag marked `[array]` takes the words up to the next flag, and `--no-<flag>` turns off one marked `[boolean]`.',
  fenced(overview),
  ...commands,
  '## Settings',
  '`lanes.yaml` is optional, and is read from the root of your checkout, never from a lane. A time has a unit: `90s`, `1h30m`, `2d`.',
  keyTable(schemaOf('lanes')),
  '## Task keys',
  '[Tasks and paths](reference/tasks.md) has the file formats and the patterns.',
  keyTable(schemaOf('tasks').anyOf[0].items),
  read('reference-end.md'),
].join('\n\n');

if (process.argv.includes('--print')) process.stdout.write(page);
else writeFileSync(new URL('../docs/reference.md', import.meta.url), page);
