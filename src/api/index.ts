// The entry point for front ends: the commands and the live view import nothing else but `support`.
// It takes ids and plain data, and returns plain data. Operations with large libraries behind them load when first used.

export { parseDuration, writeDuration } from '../config/duration.ts';
export type { TaskFlags } from '../config/from-flags.ts';
export { commandsOf, describeCheck, hasFailed } from '../domain/checks.ts';
export { short } from '../domain/ids.ts';
export { literalPattern } from '../domain/paths/syntax.ts';
export { foldersOf } from '../domain/paths/tree.ts';
export { describeWait } from '../domain/plan/admit.ts';
export { describePullRequest } from '../domain/pull-request.ts';
export { type Check, describeCollision, outsidePaths, type Pass, type Review } from '../domain/records.ts';
export { HARNESSES, type Settings } from '../domain/settings.ts';
export { isFinishedState, type TaskState } from '../domain/state.ts';
export type { Comment, LogFile, Version } from '../domain/task.ts';
export type { DiffRange } from '../engine/lane/versions.ts';
export type { MergeResult } from '../engine/merge/types.ts';
export type { Need } from '../engine/run/needs-you.ts';
export type { Report } from '../engine/run/report.ts';
export type { ReportEntry } from '../engine/run/report-entry.ts';
export type { RunRequest } from '../engine/run/request.ts';
export { GIT_CHANGES_ADVICE } from '../engine/shared-state/git-settings.ts';
export { failureExcerpt } from '../exec/failure-excerpt.ts';
export { readLogTail } from '../exec/log.ts';
export { notifyDesktop } from '../exec/platform.ts';
export type { PatchLine } from '../git/patch.ts';
export { endGitCalls, isGitRunning } from '../git/process.ts';
export type { BoardEvent } from '../store/records.ts';
export type { Added } from './add.ts';
export { claimFiles, type Retried } from './change-task.ts';
export type { Cleaned } from './clean/clean.ts';
export { placeOf } from './comments.ts';
export { makeScratch } from './demo-repository.ts';
export type { SurvivingWork } from './doctor/leftovers.ts';
export type { GitChange } from './git-changes.ts';
export type { Incoming } from './incoming.ts';
export type { Initialised } from './init/init.ts';
export type { SkillFile } from './init/skill.ts';
export { addSkill, diagnose, initialise, Laneway, refuseIfCalledByLane, taskIdsIn } from './laneway.ts';
export type { MergeOptions } from './merge.ts';
export type { Plan, Preflight } from './plan.ts';
export type { ReviewDiff, ReviewFile } from './review.ts';
export type { Requested } from './run.ts';
export type { Split } from './split/split.ts';
export type { BoardStatus, RunStatus, Snapshot, TaskDetail, TaskStatus } from './status.ts';
export type { Origin } from './why.ts';

export const loadOperations = () => import('./public/operations.ts');
