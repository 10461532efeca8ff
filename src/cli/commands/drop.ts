import { dropTask } from '../../api/stop.ts';
import { taskNamed } from '../../engine/project/project.ts';
import { narrated } from '../acting.ts';
import { defineCommand } from '../command.ts';
import { splitIds, taskIds } from '../flags.ts';
import { printJson } from '../print/output.ts';

export default defineCommand({
  positionals: { ids: taskIds('The tasks to give up') },
  examples: [['drop login', 'Stop it if it runs, save its work under a ref, and free its paths']],
  async run({ ids }, context) {
    const dropped = await narrated(context, async (ws) => {
      const named = [...new Set(splitIds(ids).map((id) => taskNamed(ws, id).id))];
      for (const id of named) await dropTask(ws, id);
      return named;
    });
    if (context.json) printJson({ dropped });
  },
});
