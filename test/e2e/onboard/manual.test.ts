import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parseArguments } from '../../../src/cli/parser.ts';
import { COMMANDS, nameOf } from '../../../src/cli/registry.ts';
import { sandbox } from '../../support/sandbox.ts';

const pathOf = (file: string) => fileURLToPath(new URL(`../../../${file}`, import.meta.url));
const page = (name: string) => readFileSync(pathOf(`docs/${name}.md`), 'utf8');
const blocksOf = (name: string, language: string) =>
  [...page(name).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => text);

/** A project in which `claude` is a script that does `work`, and `lanes` is on PATH. */
function project(files: Record<string, string>, work: string) {
  const box = sandbox({ files });
  const result = { type: 'result', subtype: 'success', result: 'Done.', total_cost_usd: 0.01 };
  box.program(
    'claude',
    `[ "$1" = --version ] && exec echo 2.1.0\ncat > /dev/null\n${work}\necho '${JSON.stringify(result)}'`,
  );
  box.program('lanes', `exec ${box.lanesCommand} "$@"`);
  return box;
}

test('the reference is current: `node scripts/reference.js` writes it', () => {
  const generated = execFileSync(process.execPath, [pathOf('scripts/reference.js'), '--print'], { encoding: 'utf8' });
  expect(page('reference')).toBe(generated);
});

test('the architecture page names only files that exist', () => {
  const named = [...page('architecture').matchAll(/`([\w/.-]+\/[\w.-]+\.tsx?)`/g)].map(([, file]) => file);
  expect(named).toContain('domain/transition.ts');
  expect(named.filter((file) => !existsSync(pathOf(file.startsWith('test/') ? file : `src/${file}`)))).toEqual([]);
});

test("every command's help has examples, and each of them parses", async () => {
  for (const name of COMMANDS.filter(({ describe }) => describe).map(nameOf))
    expect(page('reference')).toMatch(new RegExp(`Examples:\n  # .+\n  lanes ${name}\\b`));
  const examples =
    page('reference')
      .match(/^Examples:\n( .*\n)+/gm)
      ?.join('') ?? '';
  for (const [, line] of examples.matchAll(/^ {2}lanes (.*?)(?: (?:&&|>>|\|) .*)?$/gm)) {
    const words = line.match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
    expect(await parseArguments(words), line).toBeDefined();
  }
});

test('getting started works word for word, and leaves the JSON that the reference describes', async () => {
  const box = project({ 'README.md': '' }, 'mkdir -p docs; echo Text > "docs/$LANES_TASK.md"');
  const { code, output } = await box.start('sh', '-ec', blocksOf('getting-started', 'sh').join('')).done;
  expect(code, output).toBe(0);
  expect(box.git('ls-tree', '-r', '--name-only', 'try-lanes')).toBe('README.md\ndocs/tour.md');

  for (const line of ['status', 'plan', 'show tour', 'diff tour', 'report', 'why docs/tour.md', 'clean', 'doctor']) {
    const words = line.split(' ');
    const shape = new RegExp(`^\\| \`${words[0]}\` \\| .*?\`\\{ (.*) \\}\``, 'm').exec(page('reference'))?.[1] ?? '';
    const fields = shape.replace(/: \[(\{.*?\}|\[\w+\]|\w+)\]/g, '').split(', ');
    expect(Object.keys((await box.lanes(...words, '--json')).json), line).toEqual(expect.arrayContaining(fields));
  }
});

test("a Ralph loop's prompt runs until its own check passes", async () => {
  const box = project(
    { 'src/1.js': 'legacyParse()', 'src/2.js': 'legacyParse()', 'PROMPT.md': blocksOf('from-ralph', 'md')[0] },
    'echo "parse()" > "src/$LANES_PASS.js"',
  );
  const { code, output } = await box.start('sh', '-ec', blocksOf('from-ralph', 'sh')[1]).done;
  expect(code, output).toBe(0);
  expect(await box.task('prompt')).toMatchObject({ state: 'merged', passes: 2 });
});
