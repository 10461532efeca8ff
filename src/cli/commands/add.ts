import { Laneway } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { text, words } from '../flags.ts';
import { printAll, printJson } from '../print/output.ts';
import { addedLines } from '../print/tasks.ts';
import { TASK_FLAGS, taskFlagsOf, tasksFromFile } from '../task-input.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.positional('id', { type: 'string', describe: "The task's id" }).options({
      ...TASK_FLAGS,
      each: words('One task for each match of this glob, or for each of several items'),
      file: text('A task file or folder, or - for stdin'),
    }),
  examples: [
    [
      'add login --paths src/auth/ --prompt "Rate-limit failed logins" --verify "npm test -- auth"',
      'A task for an agent',
    ],
    ['add format --paths src/ui/ --run "npx prettier -w src/ui"', 'A plain command'],
    [`add log --each 'packages/*/' --prompt "Move {item} to the new logger"`, 'A task for each package'],
    ['add --file TODO.md', 'Every unticked item of a checklist'],
  ],
  async handler(args, context) {
    const { id, file } = args;
    const each = args.each?.length === 1 ? args.each[0] : args.each;
    if (file === undefined ? id === undefined : (id ?? each ?? taskFlagsOf(args)) !== undefined) {
      throw usageError('Give either an id with its flags, or --file.', {
        fix: 'Run `lanes add <id> --paths <paths> --prompt <text>`, or `lanes add --file <file>`.',
      });
    }
    const lanes = await Laneway.openToRead(context.cwd);
    const incoming =
      file === undefined
        ? await lanes.tasksFromFlags(id ?? '', { ...taskFlagsOf(args), each })
        : await tasksFromFile(lanes, file, context.cwd);
    const added = await lanes.add(incoming);
    if (context.json) printJson(added);
    else printAll([...addedLines(added), ...(incoming.tasks.length > 0 ? [] : ['There is no task to add.'])]);
  },
});
