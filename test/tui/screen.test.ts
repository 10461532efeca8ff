import { expect, test } from 'vitest';
import { Screen } from '../../src/tui/screen.ts';

test('a frame writes only the rows that changed, and never clears the terminal', () => {
  const written: string[] = [];
  const screen = new Screen({ columns: 20, rows: 3, write: (text: string) => written.push(text) } as never);
  const draw = (...rows: string[]) => {
    written.length = 0;
    screen.write(rows.map(screen.standIn).join('\n'));
    return written.join('');
  };
  screen.open();
  expect(draw('one', 'two', 'three')).toMatch(/one.*two.*three/);
  expect(draw('one', 'two', 'three')).toBe('');
  expect(draw('one', '2', 'three')).toBe('\x1b[?2026h\x1b[2H\x1b[2K2\x1b[?2026l');
  screen.forget();
  expect(draw('one', '2', 'three')).toMatch(/one.*2.*three/);
  screen.close();
  expect(draw('late', 'frame')).toBe('');
});
