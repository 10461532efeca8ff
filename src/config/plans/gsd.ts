import { basename, dirname, join } from 'node:path';
import { groupedBy } from '../../support/collections.ts';
import { oneLine } from '../../support/text.ts';
import type { ItemFile, ItemFormat } from './item-file.ts';
import { briefing, folderNameOf, namesIn } from './plan.ts';

const NUMBER = /\d+(?:\.\d+)?[a-z]?/g;

/** Reads the `01-02-PLAN.md` files of one phase of GSD. A plan is finished once it has a summary. */
export const gsd: ItemFormat = {
  recognises: (file) =>
    file.has('files_modified') && ['depends_on', 'phase'].some(file.has) && !file.file.endsWith('SUMMARY.md'),
  companions: /^(?!.*PLAN\.md$)/,
  read(files, finder) {
    const [first] = files;
    const summarised = first?.path ? summarisedPlans(dirname(first.path)) : new Set();
    const ids = new Set(files.map(idOf));
    const waves = groupedBy(files, (file) => Number(file.value('wave')));
    const items = files.map((file) => {
      const id = idOf(file);
      const stated = file.list('depends_on').map((reference) => planId(reference, id));
      const waveBefore = waves.get(Number(file.value('wave') ?? 0) - 1) ?? [];
      return {
        id,
        title: oneLine(/<objective>\s*(.*)/.exec(file.body)?.[1] ?? '') || `Plan ${id}`,
        text: [
          withoutWorkflow(file.body),
          briefing(file),
          'Write no summary file, and leave the planning folder as it is.',
        ],
        paths: finder.listed(file.list('files_modified')),
        after:
          stated.length > 0 ? stated.filter((each) => ids.has(each) || !summarised.has(each)) : waveBefore.map(idOf),
        isFinished: summarised.has(id),
        where: file.where,
      };
    });
    return { format: 'gsd', name: first && folderNameOf(first), items };
  },
};

function idOf(file: ItemFile): string {
  const inName = /^(.+)-PLAN\.md$/.exec(basename(file.file))?.[1];
  return planId(inName ?? file.value('plan') ?? '1', file.value('phase') ?? '1');
}

/** Writes `2`, `1-2` and `01-setup-02` all as `01-02`. The phase of `context` is used if the reference has none. */
function planId(reference: string, context: string): string {
  const numbers = reference.match(NUMBER);
  if (!numbers) return reference;
  const phase = numbers.length > 1 ? numbers[0] : context.match(NUMBER)?.[0];
  return [phase, numbers.at(-1)].map((number = '') => number.replace(/^\d(?!\d)/, '0$&')).join('-');
}

/** Returns the ids of the plans with a summary, in this phase and the phases beside it. */
function summarisedPlans(folder: string): Set<string> {
  const phases = namesIn(dirname(folder)).filter((name) => /^\d/.test(name) || name === basename(folder));
  const summariesIn = (phase: string): string[] =>
    namesIn(join(dirname(folder), phase))
      .filter((name) => name.endsWith('-SUMMARY.md'))
      .map((name) => planId(name, phase));
  return new Set(phases.flatMap(summariesIn));
}

/** This part loads GSD's own workflow, which would commit, and update state files that every plan shares. */
function withoutWorkflow(body: string): string {
  const [start, end] = [body.indexOf('<execution_context>'), body.indexOf('</execution_context>')];
  return start >= 0 && end > start ? body.slice(0, start) + body.slice(end + '</execution_context>'.length) : body;
}
