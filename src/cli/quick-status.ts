// Shell prompts and scripts call `lanes status` often, and most of its time would go to loading chunks. So it is also
// built as one small file, in which every `import()` fails: whatever is out of the ordinary is left to the whole program.
import status from './commands/status.ts';

/** False when the command has printed nothing and is still to be run. */
export async function quickStatus(json: boolean): Promise<boolean> {
  // As in `main`: a reader that goes away is no error.
  process.stdout.on('error', () => {});
  try {
    await status.run({}, { cwd: process.cwd(), json, rest: [], interruption: () => AbortSignal.abort() });
    return true;
  } catch {
    return false;
  }
}
