import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseJson } from '../../support/text.ts';
import { valueAt } from '../document.ts';
import { readText } from '../read-text.ts';
import type { ItemFormat } from './item-file.ts';
import { briefing, documentsIn } from './plan.ts';

/** Reads the work packages of one Spec Kitty feature. */
export const specKitty: ItemFormat = {
  recognises: (file) => file.has('work_package_id') || (file.has('owned_files') && file.has('dependencies')),
  companions: /^readme\.md$/i,
  read(files, finder) {
    const path = files[0]?.path;
    const feature = path && dirname(dirname(path));
    const states = feature ? statesIn(feature) : undefined;
    const documents = feature ? documentsIn(feature) : [];
    const items = files.map((file) => {
      const id = file.value('work_package_id') ?? /^WP\d+/.exec(basename(file.file))?.[0] ?? basename(file.file, '.md');
      const state = states?.get(id) ?? file.value('lane') ?? 'planned';
      return {
        id,
        title: file.value('title') ?? id,
        text: [file.body, briefing(file, documents), 'You already have a worktree, so run no spec-kitty command.'],
        paths: finder.listed(file.list('owned_files')),
        after: file.list('dependencies'),
        isFinished: state === 'done',
        // Work in any later state is on a branch of Spec Kitty's.
        leftOut: state === 'planned' ? undefined : `marked as ${state}`,
        where: file.where,
      };
    });
    return { format: 'spec-kitty', name: feature && basename(feature), items };
  },
};

/** Newer versions keep each package's state in a log of events, and no longer in its front matter. */
function statesIn(feature: string): Map<string, string> {
  const log = join(feature, 'status.events.jsonl');
  const states = new Map<string, string>();
  for (const line of existsSync(log) ? readText(log).split('\n') : []) {
    // A blank or half-written line is no event.
    const event = parseJson(line);
    const [id, state] = [valueAt(event, ['wp_id']), valueAt(event, ['to_lane'])];
    if (typeof id === 'string' && typeof state === 'string') states.set(id, state);
  }
  return states;
}
