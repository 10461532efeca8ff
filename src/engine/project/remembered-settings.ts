import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../domain/settings.ts';
import type { Repository } from '../../git/repository.ts';
import { readIfThere, writePrivate } from '../../support/files.ts';

/** Set by the build, so that another version of Laneway parses afresh. */
declare const BUILD_ID: string;

/** Loading the YAML parser and the validators takes longer than all else that `lanes status` does. */
export async function rememberedSettings(
  repo: Repository,
  text: string,
  parse: () => Promise<Settings>,
): Promise<Settings> {
  const file = join(repo.boardDir, 'settings.cache');
  const key = `${JSON.stringify([BUILD_ID, repo.checkout, text])}\n`;
  try {
    const known = readIfThere(file);
    if (known?.startsWith(key)) return JSON.parse(known.slice(key.length)) as Settings;
  } catch {
    // It is only a cache.
  }
  const settings = await parse();
  try {
    if (existsSync(repo.boardDir)) writePrivate(file, key + JSON.stringify(settings));
  } catch {
    // Looking also works where nothing can be written.
  }
  return settings;
}
