import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { parseSettings } from '../../src/config/settings.ts';
import { TASK_KEYS } from '../../src/config/task-schema.ts';
import { allBlocks, blockOf, FILES, page, pathOf, read } from '../support/manual.ts';
import { idsOf, parse, ROOT } from './helpers.ts';

const tokensOf = (file: string) => new MarkdownIt().parse(read(file), {});

/** Returns the anchors that GitHub gives to a page's headings. */
const anchorsOf = (file: string) =>
  tokensOf(file)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

test('every relative link leads to a file and a heading that exist', () => {
  const links = FILES.flatMap((file) =>
    tokensOf(file)
      .flatMap((token) => token.children ?? [])
      .map((token) => String(token.attrGet('href') ?? token.attrGet('src') ?? ''))
      .filter((link) => link && !/^\w+:/.test(link))
      .map((link) => ({ file, link })),
  );
  const broken = links.filter(({ file, link }) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(file), path) : file;
    return !existsSync(pathOf(target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(links).toContainEqual({ file: 'README.md', link: 'docs/teams.md#what-green-means-here' });
  expect(broken.map(({ file, link }) => `${file}: ${link}`)).toEqual([]);
});

test('every YAML block is accepted as a task file or as settings', async () => {
  const blocks = allBlocks('yaml');
  expect(blocks).not.toEqual([]);
  for (const { file, text } of blocks) {
    const data = parseYaml(text);
    if (Array.isArray(data) || 'tasks' in data) expect(idsOf(await parse(text)), file).not.toEqual([]);
    else expect(() => parseSettings(text, file, ROOT), `${file}:\n${text}`).not.toThrow();
  }
});

test("the manual's checklist gives a task for each unchecked item", async () => {
  const list = await parse(blockOf('overnight', 'md', '- [ ]'), 'TODO.md');
  expect(idsOf(list)).toEqual(['export-invoices-as-csv', 'lock-an-account-after-five-failed-logins']);
});

test('the reference lists every key of a task', () => {
  const [, section] = page('reference').split(/^## (?:Task keys|Exit codes)$/m);
  expect([...section.matchAll(/^\| `(\w+)` \|/gm)].map(([, key]) => key)).toEqual(TASK_KEYS);
});
