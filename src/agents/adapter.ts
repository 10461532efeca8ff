import type { ChildResult } from '../exec/types.ts';
import type { Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

export type CostReporting = 'yes' | 'no' | 'maybe';

export interface Launch {
  args: string[];
  env?: Record<string, string | undefined>;
}

/** Everything that Laneway knows about one harness, which is a built-in agent program. The prompt goes to its stdin. */
export interface Adapter {
  npmPackage: string;
  reportsCost: CostReporting;
  /** Set this if the harness reports a call's cost when it is stopped with SIGINT, but not with SIGTERM. */
  interruptFirst?: true;
  launch(request: AgentRequest): Launch;
  /** Returns the handler for the JSON events of one call. */
  reader(transcript: Transcript, request: AgentRequest): (event: unknown) => void;
  /** Identifies a failure that the harness reports only through stderr or its exit code. */
  diagnose(child: ChildResult): AgentFailure | null;
}
