import { stripVTControlCharacters } from 'node:util';
import { renderToString } from 'ink';
import { render } from 'ink-testing-library';
import { onTestFinished } from 'vitest';
import { act } from '../../src/api/act.ts';
import { addTasks } from '../../src/api/add.ts';
import { Laneway } from '../../src/api/index.ts';
import { specsFromData } from '../../src/config/from-flags.ts';
import type { Task } from '../../src/domain/task.ts';
import { openProject } from '../../src/engine/project.ts';
import { App } from '../../src/tui/components/app.tsx';
import { Cockpit } from '../../src/tui/model/cockpit.ts';
import { Operations } from '../../src/tui/operations.ts';
import { finishPass, prove, startTask } from '../support/lifecycle.ts';
import { sandbox } from '../support/sandbox.ts';
import { until } from '../support/until.ts';

/** A cockpit on a real board, whose tasks a test moves by hand. No lane runs. */
export async function cockpitWith(tasks: object[], settings: object = {}) {
  const box = sandbox({ settings: { verify: 'true', ...settings } });
  const project = await openProject(box.root);
  const { board } = project;
  if (tasks.length > 0) {
    const specs = specsFromData(
      tasks.map((task) => ({ prompt: 'Do it', ...task })),
      box.root,
    );
    await act(project, (ws) => addTasks(ws, { tasks: specs.map((spec) => ({ spec })) }));
  }
  const cockpit = new Cockpit(await Laneway.open(box.root), 'watch');
  const endings: string[] = [];
  const controls = {
    cockpit,
    operations: new Operations(cockpit, async () => {}),
    leave: (how: string) => void endings.push(how),
    redraw() {},
  };
  const task = (id: string) => board.tasks().find((each) => each.id === id) as Task;
  const app = (columns: number, rows: number) => <App controls={controls} size={{ columns, rows }} />;
  const styled = (columns = 120, rows = 30) => renderToString(app(columns, rows), { columns });

  return {
    box,
    project,
    board,
    cockpit,
    controls,
    endings,
    task,
    app,
    styled,
    screen: (columns?: number, rows?: number) => stripVTControlCharacters(styled(columns, rows)),
    /** Takes a task to a state, by way of `running`. */
    move(
      id: string,
      state: string,
      { activity, logs = [], changes, collisions = [], costUsd, pass, reason, detail, question, position } = {},
    ) {
      const { key } = task(id);
      if (state === 'cancelled') board.dispatch(key, { type: 'stop' });
      else {
        let held = startTask(board, key, position);
        held.dispatch({ type: 'checkpoint', position, changes: changes ?? null, collisions });
        for (const log of logs) held.dispatch({ type: 'log', log });
        if (costUsd) held.dispatch({ type: 'spent', usd: costUsd });
        if (pass) finishPass(held, pass);
        if (state === 'failed')
          held.dispatch({ type: 'failed', fault: { reason, question, summary: detail, evidence: '' } });
        if (state === 'ready' || state === 'landing') prove(held);
        if (state === 'landing') held = board.acquire(key, { type: 'merge', owner: 'other' });
        if (activity) held.dispatch({ type: 'activity', text: activity });
      }
      cockpit.refresh();
    },
    /** Makes a commit on no branch, and returns it as a lane's position. Null deletes a file. */
    change(files: Record<string, string | Uint8Array | null>) {
      const base = box.git('rev-parse', 'main');
      box.git('switch', '--quiet', '--detach');
      for (const [path, text] of Object.entries(files)) text === null ? box.git('rm', path) : box.write(path, text);
      const head = box.commit();
      box.git('switch', '--quiet', 'main');
      return { base, head, tree: box.git('rev-parse', `${head}^{tree}`) };
    },
    /** Writes a log file, and returns the patch that lists it. */
    log: (text: string) => ({ logs: [{ label: 'pass 1: agent', file: box.write(`${box.dir}/agent.log`, text) }] }),
  };
}

/** The same, with a keyboard. */
export async function mounted(tasks: object[], columns = 100, rows = 24, settings = {}) {
  const view = await cockpitWith(tasks, settings);
  const ink = render(view.app(columns, rows));
  onTestFinished(ink.unmount);
  await until(() => ink.stdin.listenerCount('readable') > 0);
  /** Sends each piece of input by itself, and returns the screen after the last. */
  const press = async (...inputs: string[]) => {
    for (const input of inputs) {
      const taken = new Promise((resolve) => view.cockpit.once('change', resolve));
      ink.stdin.write(input);
      await taken;
    }
    ink.rerender(view.app(columns, rows));
    return stripVTControlCharacters(ink.lastFrame() ?? '');
  };
  /** Waits for a screen that shows this and has been read in full, and returns it. */
  const shows = (wanted: RegExp) =>
    until(async () => {
      view.cockpit.refresh();
      view.cockpit.refreshDetail();
      return [await press()].find((screen) => wanted.test(screen) && !/reading…/i.test(screen));
    }).catch(async () => {
      throw new Error(`The screen never showed ${wanted}:\n${await press()}`);
    });
  return { ...view, press, shows };
}

export const numbered = (count: number, name = (index: number) => `t${index}`) =>
  Array.from({ length: count }, (_, index) => ({ id: name(index), paths: `src/${index}/` }));
