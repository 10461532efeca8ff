import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseArguments } from '../../../src/cli/parser.ts';
import { COMMANDS, nameOf } from '../../../src/cli/registry.ts';
import { allBlocks, page, pathOf } from '../../support/manual.ts';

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

test('every `lanes` command in a shell block parses', async () => {
  const command = /(?:^ *|\$\(|[|&;] )lanes ((?:"[^"]*"|'[^']*'|[^\n"'#|&;>)])*)/gm;
  const lines = allBlocks('sh').flatMap(({ file, text }) =>
    [...text.replaceAll('\\\n', '').matchAll(command)].map(([, line]) => ({ file, line })),
  );
  expect(lines).toContainEqual({ file: 'docs/recovery.md', line: 'path login' });
  for (const { file, line } of lines) {
    const words = (line.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/s, '$2'));
    await expect(parseArguments(words), `${file}: lanes ${line}`).resolves.toBeDefined();
  }
});
