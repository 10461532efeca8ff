// Writes docs/reference.md from the built command's help, schemas/ and reference-end.md. `--print` only prints it.
import { readFileSync, writeFileSync } from 'node:fs';
import { main } from '../dist/main.js';

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const GLOBAL_FLAGS = /\nFlags of every command:\n( .*\n)+/;

/** Asks in this process: starting one for each command takes ten times as long. */
async function help(...words) {
  const { write } = process.stdout;
  let text = '';
  // The help is as wide as the terminal, and the page must not be.
  process.stdout.columns = 0;
  process.stdout.write = (piece) => {
    text += piece;
  };
  await main([...words, '--help']);
  process.stdout.write = write;
  if (process.exitCode) throw new Error(`lanes ${words.join(' ')} --help failed.`);
  return text;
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

// Each call of main adds listeners.
for (const emitter of [process, process.stdout, process.stderr]) emitter.setMaxListeners(0);
const overview = await help();
const commands = [];
for (const [name] of overview.split('\n\n')[2].matchAll(/(?<=^ {2})[a-z][a-z-]*/gm))
  commands.push(`### ${name}`, fenced((await help(name)).replace(GLOBAL_FLAGS, '')));

const page = [
  '<!-- Written by scripts/reference.js: change the help, the schemas or scripts/reference-end.md, and run it. -->',
  '# Reference',
  '[Commands](#commands) · [Settings](#settings) · [Task keys](#task-keys) · [Exit codes](#exit-codes) · [Environment](#environment) · [JSON](#json)',
  '## Commands',
  'Every command works from any folder of any worktree. A flag marked `..` takes the words up to the next flag.',
  fenced(overview),
  ...commands,
  '## Settings',
  '`lanes.yaml` is optional, and is read from the root of your checkout, never from a lane. A time has a unit: `90s`, `1h30m`, `2d`.',
  keyTable(schemaOf('lanes')),
  '## Task keys',
  '[Tasks](tasks.md) has the file formats, and [paths](paths.md) the patterns.',
  keyTable(schemaOf('tasks').anyOf[0].items),
  read('reference-end.md'),
].join('\n\n');

if (process.argv.includes('--print')) process.stdout.write(page);
else writeFileSync(new URL('../docs/reference.md', import.meta.url), page);
