import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { until } from './until.ts';

export interface LaunchOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  stdin?: string | Uint8Array;
}

export type Launched = ReturnType<typeof launch>;
export type Finished = Awaited<Launched['done']>;

/** Starts a program in a process group of its own, with no terminal, and gathers what it prints. */
export function launch(program: string, args: string[], { cwd, env, stdin }: LaunchOptions) {
  const child = spawn(program, args, { cwd, env: { ...env, PWD: cwd }, detached: true });
  const printed = { stdout: '', stderr: '', output: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      printed[name] += text;
      printed.output += text;
    });
  }
  child.stdin.on('error', () => {}).end(stdin);

  const done = new Promise<number>((resolve, reject) => {
    child.once('error', reject);
    child.once('close', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
  }).then((code) => finished(code, printed));

  return {
    pid: child.pid as number,
    get stdout() {
      return printed.stdout;
    },
    get stderr() {
      return printed.stderr;
    },
    /** Stdout and stderr so far. */
    get output() {
      return printed.output;
    },
    done,
    /** Signals this process alone. */
    kill: (signal: NodeJS.Signals = 'SIGTERM') => child.kill(signal),
    /** Signals its whole process group, as Ctrl-C in a terminal does. */
    interrupt: () => process.kill(-(child.pid as number), 'SIGINT'),
    /** Waits until it has printed this. */
    printed: (text: string | RegExp) =>
      until(
        () => (typeof text === 'string' ? printed.output.includes(text) : text.test(printed.output)),
        `the output ${text}`,
      ),
  };
}

function finished(code: number, printed: { stdout: string; stderr: string; output: string }) {
  const parse = (text: string) => {
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new Error(`Expected JSON on stdout, and got exit ${code} with:\n${printed.output}`, { cause });
    }
  };
  const result = {
    /** 128 plus the number for a signal. */
    code,
    ...printed,
    get json() {
      return parse(printed.stdout);
    },
    /** Stdout as one JSON value a line. */
    get events() {
      return printed.stdout.split('\n').filter(Boolean).map(parse);
    },
  };
  // Hidden, so that comparing or printing a result does not parse it.
  return Object.defineProperties(result, { json: { enumerable: false }, events: { enumerable: false } });
}
