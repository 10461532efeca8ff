import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Board } from '../../src/store/board.ts';
import { newTask } from '../../src/store/new-task.ts';
import { moveTask } from '../../src/store/transitions.ts';
import { scratch } from '../support/scratch.ts';
import { boardProcesses } from './processes.ts';

const emptyBoard = () => new Board(join(scratch().dir, 'lanes'));
const add = (board: Board, id: string) => board.insert(newTask({ id }, {}));

test('eight processes that make the board, add and claim at once lose no update', async () => {
  const { boardDir, start } = boardProcesses(`
    import { Board } from './board.ts';
    import { newTask } from './new-task.ts';
    import { moveTask } from './transitions.ts';
    const board = new Board(process.env.BOARD);
    const owner = process.argv[2];
    for (let n = 0; n < 40; n++) {
      board.insert(newTask({ id: owner + n }, {}));
      board.transact(() => {
        const { key } = board.tasks().find(({ state }) => state === 'todo');
        moveTask(board, key, 'running', '', { owner });
        board.update(1, { passes: board.task(1).passes + 1 });
      });
    }`);
  const owners = [...'abcdefgh'];
  const results = await Promise.all(owners.map((owner) => start(owner).done));
  expect(results).toMatchObject(owners.map(() => ({ code: 0, output: '' })));

  const board = new Board(boardDir);
  expect(new Set(board.tasks().map(({ id }) => id)).size).toBe(320);
  for (const name of owners) expect(board.tasks().filter(({ owner }) => owner === name)).toHaveLength(40);
  expect(board.task(1).passes).toBe(320);
  expect(board.eventsAfter(0)).toHaveLength(320);
});

test('a process killed inside a transaction leaves none of it', async () => {
  const { boardDir, start } = boardProcesses(`
    import { Board } from './board.ts';
    import { newTask } from './new-task.ts';
    const board = new Board(process.env.BOARD);
    board.insert(newTask({ id: 'kept' }, {}));
    board.transact(() => {
      board.insert(newTask({ id: 'lost' }, {}));
      process.kill(process.pid, 'SIGKILL');
    });`);
  expect(await start().done).toMatchObject({ code: 137 });
  const board = new Board(boardDir);
  add(board, 'next');
  expect(board.tasks().map(({ id }) => id)).toEqual(['kept', 'next']);
});

test('a transaction that fails is undone, on disk and in memory', () => {
  const board = emptyBoard();
  const { key } = add(board, 'a');
  const attempt = () => {
    add(board, 'b');
    moveTask(board, key, 'running', '');
    moveTask(board, key, 'reverted', '');
  };
  expect(() => board.transact(attempt)).toThrow('cannot go from running to reverted');
  for (const each of [board, new Board(board.dir)]) expect(each.tasks()).toMatchObject([{ id: 'a', state: 'todo' }]);
  expect(board.eventsAfter(0)).toEqual([]);
});

test('looking makes no file, and sees a private board that another makes later', () => {
  const looker = emptyBoard();
  expect(looker.tasks()).toEqual([]);
  expect(existsSync(looker.dir)).toBe(false);
  add(new Board(looker.dir), 'a');
  expect(looker.tasks()).toMatchObject([{ id: 'a' }]);
  const paths = [looker.dir, looker.store.file, `${looker.store.file}-wal`];
  expect(paths.map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0]);
});

test('an archived task leaves the list, and its key is never used again', () => {
  const board = emptyBoard();
  const { key } = add(board, 'a');
  board.archive(key);
  board.update(key, { passes: 1 });
  expect(add(board, 'a').key).toBe(key + 1);
  expect(board.tasks()).toHaveLength(1);
  expect(new Board(board.dir).archived()).toMatchObject([{ key, passes: 1 }]);
});

test('a value that is not JSON is damage', () => {
  const board = emptyBoard();
  add(board, 'a');
  board.store.checkIntegrity();
  board.store.run("UPDATE tasks SET data = '{'");
  expect(() => board.store.checkIntegrity()).toThrow('The board is damaged');
  expect(() => new Board(board.dir).tasks()).toThrow('The board is damaged');
});
