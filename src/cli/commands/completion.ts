import { basename } from 'node:path';
import { usageError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { completeForSavedScript, completionScript, SHELLS } from '../completion.ts';
import { text } from '../flags.ts';
import { print, printAll, printJson } from '../print/output.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs
      .positional('shell', { type: 'string', describe: 'bash or zsh; by default the one that SHELL names' })
      .option('line', { ...text('For a saved script: the line up to the cursor'), hidden: true })
      .option('word', { ...text('For a saved script: the text that bash will replace'), hidden: true }),
  examples: [
    ['completion bash >> ~/.bashrc', 'Complete commands, flags and task ids in every new bash'],
    ['completion zsh >> ~/.zshrc', 'The same for zsh'],
  ],
  async handler({ shell, line, word }, { json }) {
    if (line !== undefined) return printAll(await completeForSavedScript(line, word));
    const wanted = shell ?? (basename(process.env.SHELL ?? '') === 'zsh' ? 'zsh' : 'bash');
    const known = SHELLS.find((each) => each === wanted);
    if (!known) {
      throw usageError(`There is no completion for "${oneLine(wanted, 60)}".`, {
        fix: 'Run `lanes completion bash` or `lanes completion zsh`.',
      });
    }
    const script = completionScript(known);
    if (json) printJson({ shell: known, script });
    else print(script);
  },
});
