import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Instance, render } from 'ink';
import type { ReactNode } from 'react';
import { App } from './components/app.tsx';
import { RowSink } from './components/lines.tsx';
import type { Controls } from './input/binding.ts';
import { Screen } from './screen.ts';

const FRAME_GAP_MS = 25;
const TICK_MS = 1000;

/** Puts the app on the terminal, and decides when a frame is drawn. */
export class Display {
  private readonly screen = new Screen(process.stdout);
  private ink: Instance | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isDue = false;
  private drawnAt = 0;

  constructor(
    private readonly controls: Controls,
    private readonly onError: (error: unknown) => void,
  ) {}

  open(): void {
    this.screen.open();
    process.stdout.on('resize', this.redraw);
    // `debug` has Ink hand over each frame whole and at once, also where CI is set and it would draw only the last.
    const stdout = this.screen as unknown as NodeJS.WriteStream;
    this.ink = render(this.app(), { stdout, debug: true, exitOnCtrlC: false, patchConsole: false });
    this.ink.waitUntilExit().catch(this.onError);
    this.request();
  }

  /** Once it resolves, the terminal is as it was and nothing here reads from it. */
  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.isDue = false;
    process.stdout.off('resize', this.redraw);
    this.screen.close();
    this.ink?.unmount();
    this.ink = undefined;
    // Node goes on reading ahead until it is paused, which it takes notice of only once Ink's listener has gone.
    await nextTurn();
    process.stdin.pause();
    await nextTurn();
  }

  /** Asks for a frame. Requests that come close together share one. */
  readonly request = (): void => {
    if (!this.ink || this.isDue) return;
    this.isDue = true;
    this.drawIn(this.drawnAt + FRAME_GAP_MS - performance.now());
  };

  readonly redraw = (): void => {
    this.screen.forget();
    this.request();
  };

  private drawIn(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.draw(), Math.max(0, ms));
  }

  private draw(): void {
    this.isDue = false;
    this.ink?.rerender(this.app());
    this.drawnAt = performance.now();
    const { run, tasks, quota } = this.controls.cockpit.snapshot;
    const hasClock =
      run?.endedAt === null || quota.length > 0 || tasks.some(({ startedAt, endedAt }) => startedAt && !endedAt);
    if (hasClock && this.ink && !this.isDue) this.drawIn(TICK_MS - (Date.now() % TICK_MS));
  }

  private app(): ReactNode {
    return (
      <RowSink value={this.screen.standIn}>
        <App controls={this.controls} size={this.screen.size} now={Date.now()} />
      </RowSink>
    );
  }
}
