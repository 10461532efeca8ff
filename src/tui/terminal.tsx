import { Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Instance, render } from 'ink';
import { App } from './components/app.tsx';
import type { Controls } from './input/keys.ts';

// Ink 6 has no full-screen mode, so these switch to the alternate screen, with no cursor and no wrapping, and back.
const ENTER_FULL_SCREEN = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE_FULL_SCREEN = '\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l';
const BEGIN_UPDATE = '\x1b[?2026h';
const END_UPDATE = '\x1b[?2026l';
const CURSOR_HOME = '\x1b[H';
const ERASE_BELOW = '\x1b[J';

/** Mounts the app on the terminal's alternate screen, and gives the terminal back as it was. */
export class Terminal {
  private isOpen = false;
  private mounted: { ink: Instance; output: Writable } | undefined;
  private pendingRedraw: NodeJS.Immediate | undefined;

  constructor(
    private readonly controls: Controls,
    private readonly onError: (error: unknown) => void,
  ) {}

  open(): void {
    this.isOpen = true;
    process.stdout.write(ENTER_FULL_SCREEN);
    process.stdout.on('resize', this.redraw);
    process.on('exit', this.restore);
    this.mount();
  }

  /** Once this resolves, the terminal is as it was and nothing here reads from it. */
  async close(): Promise<void> {
    this.restore();
    // Node goes on reading ahead until it is paused, which it notices only once Ink's listener has gone.
    await nextTurn();
    process.stdin.pause();
    await nextTurn();
  }

  /** Draws every row again, for when the terminal may have lost or moved them. Only a new Ink instance does that. */
  readonly redraw = (): void => {
    // Ink cannot be unmounted from inside its own key handler.
    this.pendingRedraw ??= setImmediate(() => {
      this.pendingRedraw = undefined;
      if (!this.mounted) return;
      this.unmount();
      this.mount();
    });
  };

  private readonly restore = (): void => {
    if (!this.isOpen) return;
    this.isOpen = false;
    process.off('exit', this.restore);
    process.stdout.off('resize', this.redraw);
    this.unmount();
    process.stdout.write(LEAVE_FULL_SCREEN);
  };

  private mount(): void {
    const size = { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
    const output = inkOutput(size.columns);
    const ink = render(<App controls={this.controls} size={size} />, {
      stdout: output as NodeJS.WriteStream,
      incrementalRendering: true,
      exitOnCtrlC: false,
      patchConsole: false,
      isScreenReaderEnabled: false,
    });
    ink.waitUntilExit().catch(this.onError);
    this.mounted = { ink, output };
  }

  private unmount(): void {
    // Ink draws a last frame when it is unmounted, unless its stream is closed.
    this.mounted?.output.destroy();
    this.mounted?.ink.unmount();
    this.mounted = undefined;
  }
}

/**
 * Returns the stream that Ink writes to. It passes each write on unchanged, and works around two faults of Ink 6.8.
 *
 * - An incremental update moves the cursor up one row too few. Starting from the top row, it cannot go wrong.
 * - When a terminal gets shorter, Ink clears it along with its scrollback. This stream does not tell Ink the height.
 */
function inkOutput(columns: number): Writable {
  let start = CURSOR_HOME + ERASE_BELOW;
  const output = new Writable({
    decodeStrings: false,
    write(update: string, _encoding, done) {
      process.stdout.write(BEGIN_UPDATE + start + update + END_UPDATE);
      start = CURSOR_HOME;
      done();
    },
  });
  return Object.assign(output, { columns });
}
