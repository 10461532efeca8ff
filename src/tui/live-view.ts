import { setFlagsFromString } from 'node:v8';
import type { Project } from '../engine/project/project.ts';
import { notifyDesktop } from '../exec/platform.ts';
import { listSome, printable } from '../support/text.ts';
import { Display } from './display.tsx';
import { Operations } from './input/operations.ts';
import { Cockpit, type Host } from './model/cockpit.ts';
import { followBoard } from './model/follow-board.ts';
import type { Snapshot } from './model/snapshot.ts';

/** `left`: by `q`, or the terminal closed. `interrupted`: by Ctrl-C or a signal. `over`: `isOver` said so. */
export type Ending = 'left' | 'interrupted' | 'over';

const MESSAGE_MS = 5000;
const MOST_RESTARTS = 3;

/** The live view on this process's terminal. */
export class LiveView {
  readonly cockpit: Cockpit;
  readonly operations: Operations;
  private readonly display: Display;
  private restarts = 0;
  private isLent = false;
  private hasEnded = false;
  private end: (ending: Ending) => void = () => {};
  private fail: (error: unknown) => void = () => {};

  constructor(project: Project, host: Host) {
    this.cockpit = new Cockpit(project, host);
    this.operations = new Operations(this.cockpit, (greeting, use) => this.lendTerminal(greeting, use));
    const { cockpit, operations } = this;
    const controls = {
      cockpit,
      operations,
      leave: (how: Ending) => this.end(how),
      redraw: () => this.display.redraw(),
    };
    this.display = new Display(controls, (error) => this.fail(error));
  }

  /** Shows it until it ends, and restores the terminal. Operations that it started may still be under way. */
  async show(isOver: () => boolean = () => false): Promise<Ending> {
    const { cockpit, operations, display } = this;
    // Where memory is plentiful V8 lets garbage grow to several times the live heap, and a view stays open all night.
    setFlagsFromString('--heap-growing-percent=30');
    const ended = new Promise<Ending>((resolve, reject) => {
      this.end = resolve;
      this.fail = reject;
    });
    const signals = Object.entries({
      SIGHUP: () => this.end('left'),
      SIGTERM: () => this.end('interrupted'),
      // While a shell has the terminal, Ctrl-C is meant for that.
      SIGINT: () => this.isLent || this.end('interrupted'),
      SIGCONT: display.redraw,
    });
    for (const [name, handler] of signals) process.on(name, handler);
    // Reading from a terminal that has closed fails.
    process.stdin.on('error', () => this.end('left')).on('end', () => this.end('left'));
    cockpit.on('change', display.request);
    const unfollow = followBoard(cockpit, {
      needPerson: (ids) => this.alert(ids),
      supervisorDied: (last) => operations.recover(this.afterDeath(last)),
      commandDied: () => operations.clearUp(),
      looked: () => {
        this.expireMessage();
        // Nobody is thrown out in the middle of a question, a merge or a shell.
        if (!cockpit.prompt && operations.pending.size === 0 && isOver()) this.end('over');
      },
      failed: this.fail,
    });
    try {
      display.open();
      return await ended;
    } finally {
      this.hasEnded = true;
      unfollow();
      await display.close();
      for (const [name, handler] of signals) process.off(name, handler);
    }
  }

  private afterDeath({ run }: Snapshot): Parameters<Operations['recover']>[0] {
    if (run?.status === 'stopping') return 'end';
    return this.cockpit.host === 'run' && this.restarts++ < MOST_RESTARTS ? 'restart' : 'leave';
  }

  private alert(ids: string[]): void {
    const { project, snapshot } = this.cockpit;
    const news = ids.map((id) => `${id} is ${snapshot.tasks.find((task) => task.id === id)?.state}`);
    if (project.settings.notify === 'bell') process.stdout.write('\x07');
    if (project.settings.notify === 'desktop') notifyDesktop('Laneway needs you', printable(listSome(news, 3)));
  }

  /** Bad news stays until the next key. */
  private expireMessage(): void {
    const { cockpit } = this;
    if (!cockpit.message || cockpit.message.tone === 'bad' || Date.now() - cockpit.message.at < MESSAGE_MS) return;
    cockpit.message = undefined;
    cockpit.changed();
  }

  private async lendTerminal(greeting: string, use: () => Promise<unknown>): Promise<void> {
    this.isLent = true;
    await this.display.close();
    process.stdout.write(`${printable(greeting)}\n`);
    try {
      await use();
    } finally {
      this.isLent = false;
      if (!this.hasEnded) this.display.open();
    }
  }
}
