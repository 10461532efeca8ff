import { statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test, vi } from 'vitest';
import { Board } from '../../src/board/board.ts';
import { scratch } from '../support/scratch.ts';
import { boardProcesses } from './processes.ts';

const MB = 1024 * 1024;
const note = { type: 'note', task: null, text: 'x'.repeat(100_000) } as const;

test('the log stays small, and no other connection can write while it is checkpointed', () => {
  const board = new Board(join(scratch().dir, 'lanes'));
  board.emit(note);
  expect(board.store.rows('PRAGMA wal_autocheckpoint')).toEqual([{ wal_autocheckpoint: 0 }]);
  const other = new Database(board.store.file);
  const { exec } = Database.prototype;
  let checkpoints = 0;
  const spy = vi.spyOn(Database.prototype, 'exec').mockImplementation(function (this: Database.Database, sql) {
    if (sql.includes('wal_checkpoint')) {
      checkpoints++;
      expect(() => other.exec('PRAGMA busy_timeout = 0; BEGIN IMMEDIATE')).toThrow('locked');
    }
    return exec.call(this, sql);
  });
  for (let n = 0; n < 200; n++) board.emit(note);
  spy.mockRestore();
  expect(checkpoints).toBeGreaterThan(2);
  expect(checkpoints).toBeLessThan(10);
  expect(statSync(`${board.store.file}-wal`).size).toBeLessThan(5 * MB);
});

test('processes that write through many checkpoints lose nothing, beside a connection of an older Laneway', async () => {
  const { boardDir, start } = boardProcesses(`
    import { Board } from './board.ts';
    const board = new Board(process.env.BOARD);
    for (let n = 0; n < 100; n++) board.emit({ type: 'note', task: null, text: 'x'.repeat(100000) });`);
  const board = new Board(boardDir);
  board.emit(note);
  const older = new Database(board.store.file);
  older.exec('PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL');

  const results = await Promise.all([1, 2, 3, 4].map(() => start().done));
  expect(results).toMatchObject(results.map(() => ({ code: 0, output: '' })));
  older.exec(`INSERT INTO events (data) VALUES ('{}')`);
  expect(board.eventsAfter(0)).toHaveLength(402);
  expect(older.prepare('PRAGMA integrity_check').all()).toEqual([{ integrity_check: 'ok' }]);
});
