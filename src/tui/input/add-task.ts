import type { TaskFlags } from '../../config/from-flags.ts';
import type { Controls } from './binding.ts';
import { field } from './prompt.ts';

const QUESTIONS = [
  ['id', 'a short name, such as login'],
  ['paths', 'what it may touch, such as src/auth/ test/auth/'],
  ['prompt', 'what the agent is to do, or $ and a command'],
  ['check', 'optional: a command that proves it done'],
] as const;

/** Asks for a task one field at a time. If it is refused, asks again with what was typed. */
export function askForTask(controls: Controls, answers: string[] = [], step = 0): void {
  const { cockpit, operations } = controls;
  const question = QUESTIONS[step];
  if (!question) {
    operations.add(answers[0] ?? '', flagsFrom(answers), () => askForTask(controls, answers));
    return;
  }
  const [name, placeholder] = question;
  const next = (answer: string): void => askForTask(controls, answers.toSpliced(step, 1, answer), step + 1);
  cockpit.prompt = field(`New task ${step + 1}/${QUESTIONS.length}, ${name}`, placeholder, next, answers[step]);
}

function flagsFrom([, paths = '', work = '', check]: string[]): TaskFlags {
  // Quotes keep a path with spaces together.
  const words = Array.from(
    paths.matchAll(/"([^"]+)"|'([^']+)'|\S+/g),
    ([word, double, single]) => double ?? single ?? word,
  );
  return {
    paths: words.length > 0 ? words : undefined,
    ...(work.startsWith('$ ') ? { run: work.slice(2) } : { prompt: work }),
    verify: check ? [check] : undefined,
  };
}
