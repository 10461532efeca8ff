import { statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { Board } from '../../src/store/board.ts';
import { scratch } from '../support/scratch.ts';
import { boardProcesses } from './processes.ts';

const MB = 1024 * 1024;
const note = { type: 'note', task: null, text: 'x'.repeat(100_000) } as const;

test('the log is checkpointed only under the write lock, and stays small', () => {
  const board = new Board(join(scratch().dir, 'lanes'));
  const sizeOf = (suffix: string) => statSync(board.database.file + suffix).size;
  board.emit(note);
  const empty = sizeOf('');
  while (sizeOf('-wal') <= 4 * MB) board.emit(note);

  const other = new Database(board.database.file);
  other.exec('BEGIN IMMEDIATE');
  board.database.rows('PRAGMA busy_timeout = 0');
  expect(() => board.emit(note)).toThrow('locked');
  expect(sizeOf('')).toBe(empty);
  other.exec('ROLLBACK');

  for (let n = 0; n < 200; n++) board.emit(note);
  expect(sizeOf('')).toBeGreaterThan(15 * MB);
  expect(sizeOf('-wal')).toBeLessThan(5 * MB);
  expect(board.database.rows('PRAGMA wal_autocheckpoint')).toEqual([{ wal_autocheckpoint: 0 }]);
});

test('processes that write through many checkpoints lose nothing, beside a connection of an older Laneway', async () => {
  const { boardDir, start } = boardProcesses(`
    import { Board } from './board.ts';
    const board = new Board(process.env.BOARD);
    for (let n = 0; n < 100; n++) board.emit({ type: 'note', task: null, text: 'x'.repeat(100000) });`);
  const board = new Board(boardDir);
  board.emit(note);
  const older = new Database(board.database.file);
  older.exec('PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL');

  const results = await Promise.all([1, 2, 3, 4].map(() => start().done));
  expect(results).toMatchObject(results.map(() => ({ code: 0, output: '' })));
  older.exec(`INSERT INTO events (data) VALUES ('{}')`);
  expect(board.eventsAfter(0)).toHaveLength(402);
  expect(older.prepare('PRAGMA integrity_check').all()).toEqual([{ integrity_check: 'ok' }]);
});
