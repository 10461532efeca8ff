// Reads the plans that keep each item in a Markdown file of its own, with front matter.
import { basename, dirname, join } from 'node:path';
import { oneLine } from '../../support/text.ts';
import { noteOwnKeys, type Source } from '../formats/importer.ts';
import { noteAbout } from '../formats/notes.ts';
import { checkTaskCount } from '../limits.ts';
import { readText } from '../read-text.ts';
import type { TaskList } from '../task-list.ts';
import { backlog } from './backlog.ts';
import { gsd } from './gsd.ts';
import { type ItemFile, type ItemFormat, parseItemFile } from './item-file.ts';
import { importPlan, markdownFilesIn, namesIn } from './plan.ts';
import { PlanPaths } from './plan-paths.ts';
import { specKitty } from './spec-kitty.ts';

const FORMATS: readonly ItemFormat[] = [specKitty, gsd, backlog];

type Folder = Source & { path: string };

/** Reads a folder of such files, or the folder that has them in `tasks`. Returns undefined if there are none. */
export function readPlanFolder(folder: Folder): TaskList | undefined {
  return readItems(folder, FORMATS) ?? readItems(tasksIn(folder), FORMATS);
}

/** Reads the work packages of a feature's folder, if it is Spec Kitty's. */
export function readSummarised(folder: Folder): TaskList | undefined {
  const tasks = tasksIn(folder);
  return namesIn(tasks.path).some((name) => /^WP\d/.test(name)) ? readItems(tasks, [specKitty]) : undefined;
}

/** Reads one item's file. The files beside it only tell whether its dependencies are finished. */
export function readPlanFile(text: string, source: Source): TaskList | undefined {
  const own = parseItemFile(text, source);
  const format = own && FORMATS.find((each) => each.recognises(own));
  if (!format) return undefined;
  const { file, root, path } = source;
  const beside = path ? filesIn({ file: dirname(file), root, path: dirname(path) }) : [];
  const finder = new PlanPaths(source);
  const plan = format.read([own, ...beside.filter((other) => other.path !== path && format.recognises(other))], finder);
  const [item, ...others] = plan.items;
  if (!item) return undefined;
  const finished = new Set(others.filter(({ isFinished }) => isFinished).map(({ id }) => id));
  const after = item.after?.filter((id) => !finished.has(id)) ?? [];
  const [leftOut] = noteAbout(after, (ids) => `waiting for ${ids}. Name the folder to add those too`);
  const items = [{ ...item, after, leftOut: item.leftOut ?? leftOut }];
  return importPlan({ ...plan, items, notes: [...ignoredIn([own], plan.format), ...finder.notes] }, source);
}

const tasksIn = ({ file, root, path }: Folder): Folder => ({
  file: join(file, 'tasks'),
  root,
  path: join(path, 'tasks'),
});

function readItems(folder: Folder, formats: readonly ItemFormat[]): TaskList | undefined {
  const files = filesIn(folder);
  const format = formats.find((each) => files.some(each.recognises));
  if (!format) return undefined;
  const finder = new PlanPaths(folder);
  const own = files.filter(format.recognises);
  const plan = format.read(own, finder);
  const taken = new Set(own.map(({ path }) => path));
  const others = markdownFilesIn(folder.path).filter(
    (path) => !taken.has(path) && !format.companions.test(basename(path)),
  );
  const names = others.map((path) => oneLine(basename(path), 60));
  const notes = [
    ...noteAbout(names, (list) => `Skipped ${list}: not an item of this plan.`),
    ...ignoredIn(own, plan.format),
    ...finder.notes,
  ];
  return importPlan({ ...plan, notes }, folder);
}

function ignoredIn(files: readonly ItemFile[], format: string): string[] {
  return noteOwnKeys((key) => files.some((file) => file.has(key)), format);
}

function filesIn({ file: shownAs, root, path: folder }: Folder): ItemFile[] {
  const paths = markdownFilesIn(folder);
  checkTaskCount(paths.length, shownAs);
  return paths.flatMap((path) => {
    const file = join(shownAs, basename(path));
    return parseItemFile(readText(path, file), { file, root, path }) ?? [];
  });
}
