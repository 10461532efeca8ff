import { setFlagsFromString } from 'node:v8';
import type { Laneway } from '../api/index.ts';
import { followBoard } from './model/board.ts';
import { Cockpit, type Host } from './model/cockpit.ts';
import { Operations } from './operations.ts';
import type { Terminal } from './terminal.tsx';

/** Why the view closed: `left` for `q` or a closed terminal, `interrupted` for Ctrl-C or a signal, `over` for `isOver`. */
export type Ending = 'left' | 'interrupted' | 'over';

const MAX_SUPERVISOR_RESTARTS = 3;

/** The live view on this process's terminal. */
export class LiveView {
  readonly cockpit: Cockpit;
  readonly operations: Operations;
  private terminal: Terminal | undefined;
  private restarts = 0;
  private isSuspended = false;
  private hasEnded = false;

  constructor(lanes: Laneway, host: Host) {
    this.cockpit = new Cockpit(lanes, host);
    this.operations = new Operations(this.cockpit, (greeting, program) => this.suspend(greeting, program));
  }

  /** Shows the view until it ends, and restores the terminal. Operations that it started may still be under way. */
  async show(isOver: () => boolean = () => false): Promise<Ending> {
    const { cockpit, operations } = this;
    // Where memory is plentiful V8 lets garbage grow to several times the live heap, and a view stays open all night.
    setFlagsFromString('--heap-growing-percent=30');
    let end: (ending: Ending) => void = () => {};
    let fail: (error: unknown) => void = () => {};
    const ended = new Promise<Ending>((resolve, reject) => {
      end = resolve;
      fail = reject;
    });
    const redraw = (): void => this.terminal?.redraw();
    const signals = Object.entries({
      SIGHUP: () => end('left'),
      SIGTERM: () => end('interrupted'),
      // While a shell has the terminal, Ctrl-C is meant for the shell.
      SIGINT: () => this.isSuspended || end('interrupted'),
      SIGCONT: redraw,
    });
    for (const [name, handler] of signals) process.on(name, handler);
    // Reading from a terminal that has closed fails.
    process.stdin.on('error', () => end('left')).on('end', () => end('left'));
    let unfollow = (): void => {};
    try {
      const { Terminal } = await loadTerminal();
      this.terminal = new Terminal({ cockpit, operations, leave: end, redraw }, fail);
      unfollow = followBoard(cockpit, {
        onAttention: (news) => operations.notify(news),
        onSupervisorDied: (wasStopping) => operations.recover(wasStopping ? 'end' : this.restartOrLeave()),
        onCommandDied: () => operations.cleanUp(),
        onRead: () => {
          cockpit.expireMessage();
          // The view does not close in the middle of a question, a merge or a shell.
          if (!cockpit.prompt && operations.pending.size === 0 && isOver()) end('over');
        },
        onError: fail,
      });
      this.terminal.open();
      return await ended;
    } finally {
      this.hasEnded = true;
      unfollow();
      await this.terminal?.close();
      for (const [name, handler] of signals) process.off(name, handler);
    }
  }

  private restartOrLeave(): 'restart' | 'leave' {
    return this.cockpit.host === 'run' && this.restarts++ < MAX_SUPERVISOR_RESTARTS ? 'restart' : 'leave';
  }

  private async suspend(greeting: string, program: () => Promise<unknown>): Promise<void> {
    this.isSuspended = true;
    await this.terminal?.close();
    process.stdout.write(greeting);
    try {
      await program();
    } finally {
      this.isSuspended = false;
      if (!this.hasEnded) this.terminal?.open();
    }
  }
}

/**
 * Loads Ink, which reads the environment once as it loads and has no option to overrule it. Where `CI` is set it would
 * draw only the last frame, and under a `TERM` that it does not know it would not even mark the selection.
 * Nothing that is loaded before this may import Ink, except for its types.
 */
async function loadTerminal(): Promise<typeof import('./terminal.tsx')> {
  // NO_COLOR is hidden too, because Node prints a warning when it finds that together with FORCE_COLOR.
  const saved = setEnv({ CI: undefined, CONTINUOUS_INTEGRATION: undefined, NO_COLOR: undefined, FORCE_COLOR: '1' });
  try {
    return await import('./terminal.tsx');
  } finally {
    setEnv(saved);
  }
}

/** Sets or removes environment variables, and returns their earlier values. */
function setEnv(values: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const before = Object.fromEntries(Object.keys(values).map((name) => [name, process.env[name]]));
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return before;
}
