// Reads the manual, so that tests can run its examples as they are written.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const pathOf = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
export const read = (file: string) => readFileSync(pathOf(file), 'utf8');
export const page = (name: string) => read(`docs/${name}.md`);

/** Every Markdown file of the manual, from the repository's root. */
export const FILES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(pathOf('docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const blocksIn = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, block]) => block);

/** Returns the one block of a page that contains these words. */
export function blockOf(name: string, language: string, words: string): string {
  const found = blocksIn(page(name), language).filter((block) => block.includes(words));
  if (found.length !== 1) throw new Error(`docs/${name}.md has ${found.length} ${language} blocks with "${words}".`);
  return found[0];
}

export const allBlocks = (language: string) =>
  FILES.flatMap((file) => blocksIn(read(file), language).map((text) => ({ file, text })));
