import { basename } from 'node:path';

/** Returns the command that opens a file at a line in the user's editor. As for git, `$EDITOR` is a shell command. */
export function editorCommand(path: string, line: number): [string, ...string[]] {
  const editor = process.env.EDITOR || process.env.VISUAL || 'vi';
  return ['sh', '-c', `${editor} "$@"`, editor, ...argumentsFor(editor, `./${path}`, line)];
}

function argumentsFor(editor: string, file: string, line: number): string[] {
  const [, ...quoted] = /^\s*(?:"([^"]*)"|'([^']*)'|(\S*))/.exec(editor) ?? [];
  const name = basename(quoted.join(''));
  if (/^(code(-insiders)?|codium|cursor|windsurf)$/.test(name)) return ['--goto', `${file}:${line}`];
  if (/^(subl|zed|hx|helix)$/.test(name)) return [`${file}:${line}`];
  if (/^(idea|webstorm|pycharm|goland|clion|phpstorm|rubymine|rider|mate|kate|xed)$/.test(name))
    return ['--line', String(line), file];
  return [`+${line}`, file];
}
