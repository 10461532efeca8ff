import { LanesError, messageOf } from '../support/errors.ts';

export interface Finding {
  check: string;
  /** An error would stop a run. A warning would not. */
  level: 'ok' | 'warning' | 'error';
  message: string;
  fix: string | null;
}

export type Verdict = Omit<Finding, 'check'>;

export const fine = (message: string): Verdict => ({ level: 'ok', message, fix: null });
export const warning = (message: string, fix: string): Verdict => ({ level: 'warning', message, fix });

/** Gathers what checks say. One that throws has found an error. */
export class Findings {
  readonly all: Finding[] = [];

  async check(check: string, look: () => Verdict | Verdict[] | Promise<Verdict | Verdict[]>): Promise<void> {
    try {
      this.all.push(...[await look()].flat().map((verdict) => ({ check, ...verdict })));
    } catch (error) {
      const { message, fix } =
        error instanceof LanesError
          ? { message: `${error.where ? `${error.where}: ` : ''}${error.message}`, fix: error.fix }
          : { message: messageOf(error), fix: 'Mend that, then run `lanes doctor` again.' };
      this.all.push({ check, level: 'error', message, fix });
    }
  }
}
