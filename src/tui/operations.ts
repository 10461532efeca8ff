import type { Laneway, MergeOptions, Retried, TaskFlags, Version } from '../api/index.ts';
import { literalPattern, notifyDesktop } from '../api/index.ts';
import { messageOf } from '../support/errors.ts';
import { formatList, plural, printable } from '../support/text.ts';
import { confirm } from './input/prompt.ts';
import type { Cockpit, Message } from './model/cockpit.ts';
import { taskCounts } from './model/summary.ts';
import { editorCommand } from './review/editor.ts';

/** A task as it was typed into the view. A prompt that starts with `$ ` is a command. */
interface NewTask {
  id: string;
  paths: string[];
  prompt: string;
  check: string;
}

type Outcome = [text: string, tone: Message['tone']];

/** Everything that the view does to the project. Each operation runs in the background and reports its result. */
export class Operations {
  /** The operations that are under way, each with the words that describe it. */
  readonly pending = new Map<Promise<void>, string>();
  /** The lanes that each is about. The board may not show that yet, as while a merge waits for the stage. */
  private readonly busy = new WeakMap<Promise<void>, readonly string[]>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly cockpit: Cockpit,
    /** Gives the terminal to a program for as long as it runs. */
    private readonly suspendView: (greeting: string, program: () => Promise<unknown>) => Promise<void>,
  ) {}

  /** Returns the lanes that need the user, and that they have not already dealt with. */
  waitingForUser(): Set<string> {
    const busy = [...this.pending.keys()].flatMap((operation) => this.busy.get(operation) ?? []);
    return new Set([...this.cockpit.snapshot.needsAttention].filter((id) => !busy.includes(id)));
  }

  merge(options: MergeOptions): void {
    const verb = options.submitsOnly ? 'Submitting' : 'Merging';
    this.performOn(options.ids, `${verb} ${formatList(options.ids) || 'the ready lanes'}`, async (lanes) => {
      const { results } = await lanes.merge(options, this.stopping.signal);
      const failure = results.find(
        ({ outcome, reason }) => reason || (outcome !== 'landed' && outcome !== 'submitted'),
      );
      if (failure)
        return [`${failure.id}${failure.outcome === 'landed' ? ':' : ' did not land.'} ${failure.message}`, 'bad'];
      if (results.length === 0) return ['Nothing landed. An unverified lane lands only by itself, with m.', 'bad'];
      const sentence = (verb: string, wanted: string): string[] => {
        const ids = results.flatMap(({ id, outcome }) => (outcome === wanted ? id : []));
        return ids.length > 0 ? [`${verb} ${formatList(ids)}.`] : [];
      };
      return [[...sentence('Landed', 'landed'), ...sentence('Submitted', 'submitted')].join(' '), 'good'];
    });
  }

  confirmMergeAll(): void {
    const { queue, tasks } = this.cockpit.snapshot;
    const commented = tasks.flatMap(({ id, comments }) => (queue.includes(id) && comments.length > 0 ? id : []));
    const doubt = commented.length > 0 ? ` despite the unsent comments on ${formatList(commented, 2)}` : '';
    const question = `Merge ${plural(queue.length, 'ready lane')}${doubt}?`;
    this.cockpit.prompt = confirm(question, () => this.merge({ ids: [], all: true }));
  }

  retry(id: string, note: string | undefined): void {
    this.requeue(id, `Retrying ${id}`, (lanes) => lanes.retry([id], { note }), `${id} is queued again, with its work.`);
  }

  answer(id: string, text: string): void {
    this.requeue(id, `Answering ${id}`, (lanes) => lanes.answer(id, text), `${id} is queued again, with your answer.`);
  }

  sendComments(id: string, version: Version): void {
    const done = `${id} goes on with your comments. Its diff will show only what is new.`;
    this.requeue(id, `Sending the comments to ${id}`, (lanes) => lanes.sendComments(id, version), done);
  }

  /** Queues a lane again, and starts a run for it if none would take it. */
  private requeue(id: string, label: string, queue: (lanes: Laneway) => Promise<Retried>, done: string): void {
    this.performOn([id], label, async (lanes) => {
      if (!(await queue(lanes)).willStart) await startRun(lanes, [id]);
      return [done, 'good'];
    });
  }

  tell(id: string, text: string): void {
    this.perform(`Telling ${id}`, async (lanes) => {
      await lanes.tell(id, text);
      return [`${id} goes on with your guidance.`, 'good'];
    });
  }

  finish(id: string): void {
    this.perform(`Verifying ${id}`, async (lanes) => {
      const { state, detail } = await lanes.finish(id, this.stopping.signal);
      return state === 'ready'
        ? [`${id} is ready.`, 'good']
        : [`${id} is not ready. ${detail?.split('\n', 1)[0] ?? ''}`, 'bad'];
    });
  }

  stop(id: string): void {
    this.perform(`Stopping ${id}`, async (lanes) => [`${id} is ${(await lanes.stop([id]))[0]?.state}.`, 'good']);
  }

  drop(id: string): void {
    this.performOn([id], `Dropping ${id}`, async (lanes) => [`${await lanes.drop([id])} is dropped.`, 'good']);
  }

  claim(id: string, files: string[]): void {
    this.perform(`Claiming for ${id}`, async (lanes) => {
      await lanes.claim(id, files.map(literalPattern));
      return [`${id} may now touch ${formatList(files, 3)}.`, 'good'];
    });
  }

  add({ id, paths, prompt, check }: NewTask, onRefused: () => void): void {
    const { cockpit } = this;
    const flags: TaskFlags = {
      paths: paths.length > 0 ? paths : undefined,
      ...(prompt.startsWith('$ ') ? { run: prompt.slice(2) } : { prompt }),
      verify: check ? [check] : undefined,
    };
    const add = async (lanes: Laneway): Promise<Outcome> => {
      const { warnings } = await lanes.add(await lanes.tasksFromFlags(id, flags));
      cockpit.refresh();
      cockpit.list.select(id);
      if (!cockpit.snapshot.adoptsTasks) cockpit.prompt ??= confirm(`Run ${id} now?`, () => this.run([id]));
      return [[`Added ${id}.`, ...warnings].join(' '), warnings.length > 0 ? 'bad' : 'good'];
    };
    this.perform(`Adding ${id}`, add, onRefused);
  }

  confirmRun(): void {
    const { waiting } = taskCounts(this.cockpit.snapshot);
    this.cockpit.prompt = confirm(`Run ${plural(waiting, 'waiting task')}?`, () => this.run(null));
  }

  /** Starts a run of these tasks, or of the whole board when given null. */
  private run(only: string[] | null): void {
    this.perform('Starting the run', async (lanes) => {
      await startRun(lanes, only);
      return ['The run is under way.', 'good'];
    });
  }

  /** Cleans up after a supervisor that died, and then restarts its run, ends it, or leaves it to the user. */
  recover(then: 'restart' | 'end' | 'leave'): void {
    this.perform('The supervisor died. Saving its lanes', async (lanes) => {
      await lanes.recover();
      if (then === 'end') await lanes.stopRun();
      if (then === 'restart') await lanes.ensureSupervisor();
      const next = { restart: 'Another has taken over.', end: 'The run is stopped.', leave: 'R starts another.' };
      return [`The supervisor died, and all work is kept. ${next[then]}`, 'bad'];
    });
  }

  /** Frees what a command held when it died, so that its lane does not look busy for ever. */
  cleanUp(): void {
    this.track('Cleaning up after a command that died', this.cockpit.lanes.recover());
  }

  shell(id: string): void {
    const greeting = `A shell in the lane ${printable(id)}. \`exit\` goes back to the view.\n`;
    const open = (): Promise<number> => this.cockpit.lanes.runInLane(id, [process.env.SHELL || '/bin/sh']);
    this.track(`In ${id}`, this.suspendView(greeting, open));
  }

  /** Gives the terminal to the user's editor, on a file of the lane. */
  edit(id: string, path: string, line: number, onReturn: () => void): void {
    const open = async (): Promise<void> => {
      const code = await this.cockpit.lanes.runInLane(id, editorCommand(path, line));
      onReturn();
      if (code !== 0) this.cockpit.say(`The editor exited with ${code}. $EDITOR says which one is used.`, 'bad');
    };
    this.track(`Editing in ${id}`, this.suspendView('', open));
  }

  togglePause(): void {
    const paused = this.cockpit.snapshot.run?.status !== 'paused';
    this.cockpit.lanes.adjustRun({ paused });
    this.cockpit.refresh();
    this.cockpit.say(paused ? 'Paused: running lanes go on, and no other starts.' : 'Lanes start again.');
  }

  changeWidth(by: number): void {
    const { cockpit } = this;
    const wanted = cockpit.snapshot.parallel + by;
    cockpit.lanes.adjustRun({ parallel: Math.max(1, wanted) });
    cockpit.refresh();
    const { parallel, limit } = cockpit.snapshot;
    if (parallel < wanted) cockpit.say(`${limit} in lanes.yaml keeps the width at ${parallel}.`);
  }

  /** Tells the user that lanes need them, in the way that the `notify` setting asks for. */
  notify(news: string[]): void {
    const { notify } = this.cockpit.lanes.settings;
    if (notify === 'bell') process.stdout.write('\x07');
    if (notify === 'desktop') notifyDesktop('Laneway needs you', printable(formatList(news, 3)));
  }

  /** Stops merges and checks at the next safe point. Their lanes stay as they were. */
  abort(): void {
    this.stopping.abort();
  }

  async settled(): Promise<void> {
    while (this.pending.size > 0) await Promise.all(this.pending.keys());
  }

  private performOn(ids: readonly string[], label: string, action: (lanes: Laneway) => Promise<Outcome>): void {
    this.busy.set(this.perform(label, action), ids);
  }

  private perform(label: string, action: (lanes: Laneway) => Promise<Outcome>, onRefused?: () => void): Promise<void> {
    const { cockpit } = this;
    // As a command does when it starts, each operation reads the settings.
    const work = cockpit.lanes.reloadSettings().then(async () => {
      const outcome = await action(cockpit.lanes);
      // The key that answers the message must find the board as the message says it is.
      cockpit.refresh();
      cockpit.say(...outcome);
    });
    return this.track(label, work, onRefused);
  }

  private track(label: string, work: Promise<void>, onRefused?: () => void): Promise<void> {
    const done: Promise<void> = work
      .catch((error: unknown) => {
        onRefused?.();
        this.cockpit.say(this.stopping.signal.aborted ? `${label} was stopped.` : messageOf(error), 'bad');
      })
      .finally(() => {
        this.pending.delete(done);
        this.cockpit.changed();
      });
    this.pending.set(done, label);
    this.cockpit.changed();
    return done;
  }
}

async function startRun(lanes: Laneway, only: string[] | null): Promise<void> {
  await lanes.requestRun(null, { only, merge: false, allowUnverified: false });
  await lanes.ensureSupervisor();
}
