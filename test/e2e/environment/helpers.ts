import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Sandbox } from '../../support/sandbox.ts';
import { exits } from '../repos/helpers.ts';

export function link(box: Sandbox, path: string, target: string): void {
  mkdirSync(dirname(resolve(box.root, path)), { recursive: true });
  symlinkSync(target, resolve(box.root, path));
}

/** A command that adds its words as a line to a file outside git, and the means to read that file. */
export function recorder(box: Sandbox) {
  const file = box.write(join(box.dir, 'recorded'), '');
  return {
    record: (words: string) => `echo "${words}" >> ${file}`,
    lines: () => box.read(file).split('\n').slice(0, -1),
  };
}

export async function doctorSays(box: Sandbox, level = 'warning', check = 'environment'): Promise<string[]> {
  const { findings } = (await box.lanes('doctor', '--json')).json;
  return findings.filter((found) => found.level === level && found.check === check).map(({ message }) => message);
}

/** Runs `good`, which must land, and `bad`, which its own check must stop. */
export async function outcomesOf(box: Sandbox, path: string, breaks: string) {
  const tasks = [
    { id: 'good', paths: 'good.txt', run: 'touch good.txt' },
    { id: 'bad', paths: path, run: breaks },
  ];
  await exits(1, box, 'run', '--merge', box.tasks(tasks));
  return (await box.status()).tasks.map(({ id, state, reason }) => [id, reason ?? state].join(' '));
}

export const ONLY_GOOD_LANDS = ['good merged', 'bad verify'];
