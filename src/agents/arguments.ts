/** Returns the flag and its value, or an empty list if there is no value. */
export function option(flag: string, value: string | number | undefined): string[] {
  return value === undefined ? [] : [flag, String(value)];
}

export function hasOption(args: readonly string[], flags: readonly string[]): boolean {
  return args.some((word) => isOneOf(word, flags));
}

/**
 * Removes these flags and their values. Harnesses get no positional arguments, so every bare word is a flag's value.
 */
export function withoutOptions(args: readonly string[], flags: readonly string[]): string[] {
  let dropping = false;
  return args.filter((word) => {
    if (word.startsWith('-')) dropping = isOneOf(word, flags);
    return !dropping;
  });
}

function isOneOf(word: string, flags: readonly string[]): boolean {
  return flags.some((flag) => word === flag || word.startsWith(`${flag}=`));
}
