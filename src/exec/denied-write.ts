// Recognises, in a failed command's output, a write that the sandbox refused.
import { canWrite, type Sandbox } from './sandbox.ts';

const READ_ONLY = /read-only file system|\bEROFS\b/i;
/** Wrappers that do not use mounts, such as macOS's, refuse with this. */
const NOT_PERMITTED = /operation not permitted|\bEPERM\b/i;
/** Node's recursive `mkdir` reports a refusal as a missing file, and a mounted file is too busy to be replaced. */
const DISGUISED = /\bENOENT\b.*\bmkdir\b|device or resource busy|\bEBUSY\b/i;
const FROM_GIT = /^(error|fatal): .*(unable to create temporary file|cannot lock ref|could not lock config)/i;
const QUOTED_PATH = /['"‘`](\/[^'"’`]+)['"’`]/;
const BARE_PATH = /\s([^\s:'"]*\/[^\s:'"]*): (?:read-only|operation not|device or)/i;
const MAX_LINES = 50;

/** If `output` shows that the sandbox refused a write, returns a phrase that names the setting which would allow it. */
export function describeDeniedWrite(output: string, sandbox: Sandbox | undefined): string | undefined {
  if (!sandbox) return undefined;
  const pathIn = (line: string): string | undefined => (QUOTED_PATH.exec(line) ?? BARE_PATH.exec(line))?.[1];
  const isPlain = (line: string): boolean =>
    READ_ONLY.test(line) || ('wrapper' in sandbox.runner && NOT_PERMITTED.test(line));
  const lines = output
    .split('\n')
    .map((line) => line.slice(0, 1000))
    .filter((line) => isPlain(line) || (DISGUISED.test(line) && pathIn(line)?.startsWith('/')))
    .slice(-MAX_LINES)
    .filter((line) => isPlain(line) || !canWrite(sandbox, pathIn(line) ?? ''));
  if (lines.length === 0) return undefined;
  if (lines.every((line) => FROM_GIT.test(line)))
    return "git's shared data is read-only in the sandbox, and Laneway makes the commits; skip that step when $LANES_SANDBOX is set, or open the path with `sandbox.write`";
  const path = lines.map(pathIn).findLast(Boolean);
  const write = path ? `a write to ${path}` : 'a write';
  return `the sandbox refused ${write}; to allow it, add its folder to \`sandbox.write\` in lanes.yaml`;
}
