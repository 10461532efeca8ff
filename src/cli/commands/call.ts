import { json } from 'node:stream/consumers';
import { loadOperations, refuseIfCalledByLane } from '../../api/index.ts';
import { usageError } from '../../support/errors.ts';
import { EXIT } from '../../support/messages.ts';
import { defineCommand } from '../command.ts';
import { printJson } from '../print/output.ts';
import { COMMANDS, nameOf } from '../registry.ts';

const CHECK_CALLER_MS = 500;

/** One call of the package's client, and so of the MCP server. Its request comes on stdin. */
export default defineCommand({
  builder: (yargs) => yargs.positional('operation', { type: 'string', demandOption: true }),
  examples: [],
  async handler({ operation }, context) {
    const { isOperation, perform } = await loadOperations();
    if (!isOperation(operation))
      throw usageError(`This Laneway has no operation "${operation}".`, { fix: 'Restart the program that called it.' });
    const { caller, request } = (await json(process.stdin)) as { caller: number; request: unknown };
    const { notForLanes } = COMMANDS.find((entry) => nameOf(entry) === operation) ?? {};
    if (notForLanes) refuseIfCalledByLane(context.cwd, notForLanes);

    // A lane may be known only by this process's ancestors, so a call that has lost its parent must not begin.
    const hasCallerLeft = (): boolean => process.ppid !== caller;
    if (hasCallerLeft()) return EXIT.stopped;
    if (operation === 'wait') setInterval(() => hasCallerLeft() && process.kill(process.pid), CHECK_CALLER_MS).unref();
    printJson({ result: await perform(operation, request, context) }, { oneLine: true });
    return EXIT.done;
  },
});
