/** Shell words for the scripts of `project`, so that lanes can wait for each other. */
export const mark = (name: string) => `: > "$NOTES/${name}"`;
export const after = (name: string) => `until [ -e "$NOTES/${name}" ]; do sleep 0.03; done`;

export const folders = (box) =>
  box
    .git('worktree', 'list', '--porcelain')
    .split('\n')
    .filter((line) => line.startsWith('worktree ')).length - 1;
