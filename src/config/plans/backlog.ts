import { dirname, join } from 'node:path';
import { rankOf } from '../formats/importer.ts';
import type { ItemFormat } from './item-file.ts';
import { withParents } from './order.ts';
import { briefing, namesIn } from './plan.ts';

const FINISHED = /^(?:done|closed|completed?)$/i;
const OPEN = /^(?:to ?do|open|new|ready|backlog|pending)$/i;

/** References may have an older prefix or padding, so `task-7.01` and `BACK-7.1` are the same task. */
const numberOf = (id: string): string => id.match(/\d+/g)?.map(Number).join('.') ?? id;

/** Reads the task files of Backlog.md. */
export const backlog: ItemFormat = {
  recognises: (file) =>
    ['id', 'status', 'dependencies'].every(file.has) && ['created_date', 'labels', 'assignee'].some(file.has),
  companions: /^readme\.md$/i,
  read(files, finder) {
    const ids = new Map(files.map((file) => file.value('id') ?? '').map((id) => [numberOf(id), id]));
    const idOf = (reference: string): string => ids.get(numberOf(reference)) ?? reference;
    // Finished tasks are moved out of the folder after a while.
    const path = files[0]?.path;
    const moved = path ? namesIn(join(dirname(path), '../completed')) : [];
    const completed = new Set(moved.map((name) => numberOf(name.split(' ')[0] ?? '')).filter((each) => !ids.has(each)));
    const items = files.map((file) => {
      const id = file.value('id') ?? '';
      const status = file.value('status') ?? 'To Do';
      const parent = file.value('parent_task_id');
      return {
        id,
        title: file.value('title') ?? id,
        text: [file.body, briefing(file, [])],
        paths: finder.listed(file.list('modified_files')),
        after: file
          .list('dependencies')
          .filter((each) => !completed.has(numberOf(each)))
          .map(idOf),
        parent: parent && idOf(parent),
        priority: rankOf(file.value('priority')),
        isFinished: FINISHED.test(status),
        leftOut: OPEN.test(status) ? undefined : `marked as ${status}`,
        where: file.where,
      };
    });
    return { format: 'backlog.md', items: withParents(items) };
  },
};
