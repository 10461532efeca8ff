import { copyFileSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Board } from '../../src/store/board.ts';
import { scratch } from '../support/scratch.ts';
import { boardProcesses } from './processes.ts';

const emptyBoard = () => new Board(join(scratch().dir, 'lanes'));
const add = (board: Board, id: string) => board.add({ spec: { id, paths: [] }, pathSet: [] });

test('eight processes that make the board, add and claim at once lose no update', async () => {
  const { boardDir, start } = boardProcesses(`
    import { Board } from './board.ts';
    const board = new Board(process.env.BOARD);
    const owner = process.argv[2];
    for (let n = 0; n < 40; n++) {
      board.add({ spec: { id: owner + n, paths: [] }, pathSet: [] });
      board.transact(() => {
        const { key } = board.tasks().find(({ status }) => status.is === 'todo');
        board.dispatch(key, { type: 'start', owner });
        board.dispatch(1, { type: 'select', run: board.task(1).run + 1 });
      });
    }`);
  const owners = [...'abcdefgh'];
  const results = await Promise.all(owners.map((owner) => start(owner).done));
  expect(results).toMatchObject(owners.map(() => ({ code: 0, output: '' })));

  const board = new Board(boardDir);
  expect(new Set(board.tasks().map(({ id }) => id)).size).toBe(320);
  for (const name of owners) expect(board.tasks().filter(({ status }) => status.lease.owner === name)).toHaveLength(40);
  expect(board.task(1).run).toBe(320);
  expect(board.eventsAfter(0)).toHaveLength(320);
});

test('a process killed inside a transaction leaves none of it', async () => {
  const { boardDir, start } = boardProcesses(`
    import { Board } from './board.ts';
    const board = new Board(process.env.BOARD);
    board.add({ spec: { id: 'kept' } });
    board.transact(() => {
      board.add({ spec: { id: 'lost' } });
      process.kill(process.pid, 'SIGKILL');
    });`);
  expect(await start().done).toMatchObject({ code: 137 });
  const board = new Board(boardDir);
  add(board, 'next');
  expect(board.tasks().map(({ id }) => id)).toEqual(['kept', 'next']);
});

test('a board that has no log yet opens once another connection has let go of the write lock', () => {
  const { dir } = scratch();
  const file = join(dir, 'board.db');
  copyFileSync(new URL('../../fixtures/board-format-2/board.db', import.meta.url), file);
  const other = new Database(file);
  other.exec('BEGIN IMMEDIATE');
  // Opening blocks this thread, so the lock is given up in place of the pause between attempts.
  const pause = vi.spyOn(Atomics, 'wait').mockImplementation(() => {
    other.exec('ROLLBACK');
    return 'ok';
  });
  onTestFinished(() => pause.mockRestore());
  expect(new Board(dir).tasks()).not.toEqual([]);
  expect(existsSync(`${file}-wal`)).toBe(true);
});

test('a transaction that fails is undone, on disk and in memory', () => {
  const board = emptyBoard();
  const { key } = add(board, 'a');
  const attempt = () => {
    add(board, 'b');
    board.dispatch(key, { type: 'start', owner: 'me' });
    board.dispatch(key, { type: 'revert', owner: 'me' });
  };
  expect(() => board.transact(attempt)).toThrow('only a merged task can be reverted');
  for (const each of [board, new Board(board.dir)])
    expect(each.tasks()).toMatchObject([{ id: 'a', status: { is: 'todo' } }]);
  expect(board.eventsAfter(0)).toEqual([]);
});

test('looking makes no file, and sees a private board that another makes later', () => {
  const looker = emptyBoard();
  expect(looker.tasks()).toEqual([]);
  expect(existsSync(looker.dir)).toBe(false);
  add(new Board(looker.dir), 'a');
  expect(looker.tasks()).toMatchObject([{ id: 'a' }]);
  const paths = [looker.dir, looker.database.file, `${looker.database.file}-wal`];
  expect(paths.map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0]);
});

test('an archived task leaves the list, and its key is never used again', () => {
  const board = emptyBoard();
  const { key } = add(board, 'a');
  board.setArchived(key, true);
  board.dispatch(key, { type: 'select', run: 1 });
  expect(add(board, 'a').key).toBe(key + 1);
  expect(board.tasks()).toHaveLength(1);
  expect(new Board(board.dir).archived()).toMatchObject([{ key, run: 1 }]);
});

test('a value that is not JSON is damage', () => {
  const board = emptyBoard();
  add(board, 'a');
  board.database.checkIntegrity();
  board.database.run("UPDATE tasks SET data = '{'");
  expect(() => board.database.checkIntegrity()).toThrow('The board is damaged');
  expect(() => new Board(board.dir).tasks()).toThrow('The board is damaged');
});
