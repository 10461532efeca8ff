import type { Laneway, MergeOptions, MergeResult } from '../api/index.ts';
import { usageError } from '../support/errors.ts';
import { EXIT, type ExitCode } from '../support/messages.ts';
import type { Context } from './command.ts';
import { splitIds } from './flags.ts';
import { print, printAll, printJson, styled } from './print/output.ts';
import { printOutcome } from './print/tasks.ts';
import { withProgress } from './progress.ts';

// What `merge` and `submit` share.

type Verb = 'merge' | 'submit';

interface Flags {
  ids: string[];
  all?: boolean;
  'accept-collisions'?: boolean;
  'allow-unverified'?: boolean;
}

export function mergeOptionsOf(verb: Verb, args: Flags): MergeOptions {
  const ids = splitIds(args.ids);
  if (args.all && ids.length > 0)
    throw usageError('--all cannot be combined with ids.', { fix: `Run \`lanes ${verb} --all\`, or name the lanes.` });
  return { ids, all: args.all, acceptCollisions: args['accept-collisions'], allowUnverified: args['allow-unverified'] };
}

export function runMergeStage(verb: Verb, options: MergeOptions, context: Context): Promise<ExitCode> {
  const signal = context.interruption();
  return withProgress(context, async (lanes) => {
    const { results, exitCode } = await lanes[verb](options, signal);
    if (context.json) printJson({ results });
    else if (results.length === 0 && exitCode === EXIT.done)
      print(`No lane is ready to ${verb === 'merge' ? 'land' : verb}. \`lanes status\` shows where they stand.`);
    else printFailures(lanes, results, context);
    return exitCode;
  });
}

/** A refusal was printed in full as an event. A failure still needs its evidence and the next command. */
function printFailures(lanes: Laneway, results: readonly MergeResult[], context: Context): void {
  for (const { id, reason } of results.filter(({ outcome }) => outcome === 'failed')) {
    if (results.length > 1) printAll(['', styled('bold', `${id} (${reason})`)]);
    printOutcome(lanes, id, context);
  }
}
