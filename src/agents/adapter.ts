import type { ChildResult } from '../exec/types.ts';
import type { Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

export type CostReporting = 'yes' | 'no' | 'maybe';

export interface Launch {
  args: string[];
  env?: Record<string, string | undefined>;
}

/** All that Laneway knows about one harness. The prompt always goes to stdin. */
export interface Adapter {
  npmPackage: string;
  reportsCost: CostReporting;
  /** It reports what a call has cost when ended with SIGINT, and not with SIGTERM. */
  interruptFirst?: true;
  launch(request: AgentRequest): Launch;
  /** Returns the function that takes each JSON event of one call. */
  reader(transcript: Transcript, request: AgentRequest): (event: unknown) => void;
  /** Names a failure that the harness reports only by stderr or exit code. */
  diagnose(child: ChildResult): AgentFailure | null;
}
