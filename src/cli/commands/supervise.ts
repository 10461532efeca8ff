import { act } from '../../api/act.ts';
import { supervise } from '../../api/run.ts';
import { openProject } from '../../engine/project/project.ts';
import { defineCommand } from '../command.ts';

/** The background supervisor, which `run` and `start` launch. */
export default defineCommand({
  examples: [],
  async handler(_, context) {
    const signal = context.interruption();
    await act(await openProject(context.cwd), (ws) => supervise(ws, { resident: true, signal }));
  },
});
