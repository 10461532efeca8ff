import { parse } from 'yaml';
import type { Source } from '../formats/importer.ts';
import { splitFrontMatter } from '../formats/syntax.ts';
import type { Plan } from './plan.ts';
import type { PlanPaths } from './plan-paths.ts';

const MAX_YAML_LENGTH = 20_000;

/** A Markdown file in which another tool keeps one item. */
export interface ItemFile extends Source {
  body: string;
  where: string;
  has(key: string): boolean;
  value(key: string): string | undefined;
  list(key: string): string[];
}

export interface ItemFormat {
  recognises(file: ItemFile): boolean;
  /** Matches the names of the other files that the tool keeps in the same folder. */
  companions: RegExp;
  /** Returns an item for each file, in the same order. */
  read(files: readonly ItemFile[], finder: PlanPaths): Omit<Plan, 'notes'>;
}

/**
 * Reads each key of the front matter by itself, because agents write these files and often break YAML in a key that
 * does not matter here. Returns undefined if there is no front matter.
 */
export function parseItemFile(text: string, source: Source): ItemFile | undefined {
  const split = splitFrontMatter(text, source.file);
  if (!split) return undefined;
  const entries = split.header.split(/\n(?=[\w-]+:)/).map((entry) => {
    const colon = entry.indexOf(':');
    return [entry.slice(0, colon), entry.slice(colon + 1)] as const;
  });
  const written = new Map(entries);
  const list = (key: string): string[] => valuesOf(written.get(key) ?? '');
  return {
    ...source,
    body: split.body.trim(),
    where: `${source.file}:1`,
    has: (key) => written.has(key),
    value: (key) => list(key).join(', ') || undefined,
    list,
  };
}

function valuesOf(yaml: string): string[] {
  const values = [parsed(yaml)].flat();
  if (values.every((value) => typeof value === 'string'))
    return values.filter((value) => !/^(?:null|~|\[\])?$/.test(value));
  // An unquoted `[id]` in a path, or a colon in a title, is still clear to a reader.
  const text = yaml.trim();
  const parts = text.startsWith('[') ? text.slice(1, text.lastIndexOf(']')).split(',') : text.split('\n');
  return parts.map((part) => part.trim().replace(/^(?:-\s+)?["']?|["']$/g, '')).filter(Boolean);
}

function parsed(yaml: string): unknown {
  if (yaml.length > MAX_YAML_LENGTH) return undefined;
  try {
    return parse(`key:${yaml}`, { schema: 'failsafe', logLevel: 'error' }).key;
  } catch {
    return undefined;
  }
}
