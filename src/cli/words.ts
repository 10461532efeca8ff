import { didYouMean } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import { type FlagShape, GLOBAL_FLAGS, type Signature, spelling } from './signature.ts';

/** A command line with each word assigned, which yargs would otherwise guess at from its looks. */
export interface Words {
  positionals: string[];
  flags: { flag: FlagShape; values: string[]; isNegated: boolean }[];
  /** The words after `--`. */
  rest: string[];
  faults: string[];
}

/** Its values are another program's flags, which may well be spelt like ours. */
const FORWARDED = 'args';

const looksLikeFlag = (word: string): boolean => /^-\S/.test(word);

/** Splits a command line at the command's name, which only the global flags may precede. */
export function commandIn(argv: readonly string[]): { name: string | undefined; others: string[] } {
  let at = 0;
  while (looksLikeFlag(argv[at] ?? '')) at += argv[at] === '-C' ? 2 : 1;
  return { name: argv[at], others: argv.filter((_, index) => index !== at) };
}

export function readWords(argv: readonly string[], signature: Signature): Words {
  const known = [...signature.flags, ...GLOBAL_FLAGS];
  const flagSpelt = (word: string): FlagShape | undefined =>
    known.find(({ name, short }) => word === spelling(name) || (short && word === spelling(short)));
  const words: Words = { positionals: [], flags: [], rest: [], faults: [] };
  const queue = [...argv];
  const valuesAhead = (most: number): string[] => {
    const end = queue.findIndex(looksLikeFlag);
    return queue.splice(0, Math.min(most, end < 0 ? queue.length : end));
  };

  function valuesFor({ name, takes }: FlagShape, attached: string | undefined): string[] {
    const hasRoom = words.positionals.length < signature.positionals.length;
    if (attached !== undefined) return [attached, ...valuesAhead(takes === 'many' && !hasRoom ? Infinity : 0)];
    if (takes !== 'one') return valuesAhead({ nothing: 0, 'one or none': 1, many: Infinity }[takes]);
    const isForgotten = name !== FORWARDED && (queue[0] === '--' || flagSpelt(queue[0] ?? ''));
    return isForgotten ? [] : queue.splice(0, 1);
  }

  function readFlag(word: string): void {
    const [, written = word, attached] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const negated = flagSpelt(word.replace(/^--no-/, '--'));
    const flag = flagSpelt(written);
    if (flag) {
      const values = valuesFor(flag, attached);
      words.flags.push({ flag, values, isNegated: false });
      if (values.length === 0 && (flag.takes === 'one' || flag.takes === 'many'))
        words.faults.push(
          `${written} needs a value.${queue[0] ? ` To give it ${queue[0]}, write ${written}=${queue[0]}.` : ''}`,
        );
      if (flag.takes === 'nothing' && !/^(true|false)$/.test(attached ?? 'true'))
        words.faults.push(`${written} takes no value.`);
    } else if (negated?.takes === 'nothing' || negated?.takes === 'one or none') {
      words.flags.push({ flag: negated, values: [], isNegated: true });
    } else if (written === '--file' && signature.positionals[0]?.name === 'file' && (attached ?? queue[0])) {
      // As `add` and `split` spell it.
      words.positionals.push(attached ?? queue.shift() ?? '');
    } else {
      const spellings = known.filter(({ describe }) => describe).map(({ name }) => spelling(name));
      words.faults.push(`Unknown flag ${oneLine(written, 60)}.${didYouMean(written, spellings)}`);
    }
  }

  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === '--') words.rest = queue.splice(0);
    else if (looksLikeFlag(word)) readFlag(word);
    else words.positionals.push(word);
  }
  return words;
}
