import { basename } from 'node:path';
import { LanesError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { completions, SHELLS, unquoted } from '../complete.ts';
import { text } from '../flags.ts';
import { print, printAll, printJson } from '../print/output.ts';

// Neither script lets the shell expand a candidate, as `compgen -W` would: an id may hold `$(…)`.
const SCRIPTS: Record<(typeof SHELLS)[number], string> = {
  bash: `_lanes() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <(lanes completion --line="\${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null)
}
complete -o default -F _lanes lanes`,
  zsh: `#compdef lanes
_lanes() {
  local -a found
  found=(\${(f)"$(lanes completion --line="\${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _lanes ]]; then
  _lanes "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
  compdef _lanes lanes
fi`,
};

export default defineCommand({
  positionals: { shell: { type: 'string', describe: 'bash or zsh; by default the one that SHELL names' } },
  // For the scripts alone: the line up to the cursor, and the end of it that the shell will replace.
  flags: { line: text(''), word: text('') },
  examples: [
    ['completion bash >> ~/.bashrc', 'Complete commands, flags and task ids in every new bash'],
    ['completion zsh >> ~/.zshrc', 'The same for zsh'],
  ],
  async run({ shell, line, word }, { cwd, json }) {
    if (line !== undefined) {
      const { typed, words } = await completions(line, cwd);
      // Bash starts a new word after `:` and `=`, which an id may hold.
      const kept = word === undefined ? 0 : Math.max(0, typed.length - unquoted(word).length);
      return void printAll(words.map((each) => each.slice(kept)));
    }
    const wanted = shell ?? (basename(process.env.SHELL ?? '') === 'zsh' ? 'zsh' : 'bash');
    const known = SHELLS.find((each) => each === wanted);
    if (!known) {
      throw new LanesError(`There is no completion for "${oneLine(wanted, 60)}".`, {
        fix: 'Run `lanes completion bash` or `lanes completion zsh`.',
      });
    }
    if (json) printJson({ shell: known, script: SCRIPTS[known] });
    else print(SCRIPTS[known]);
  },
});
