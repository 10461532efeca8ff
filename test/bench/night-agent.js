// The scripted agent of the `night` benchmark. Its prompt and its folder alone decide what it does.
import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const { HOME, LANES_TASK: task, LANES_PROMPT_FILE, LANES_RESULT_FILE } = process.env;
const PATIENCE_MS = 300_000;

const read = (file) => readFileSync(file, 'utf8');
const log = (what) => appendFileSync(join(HOME, 'agent.log'), `${task} ${what}\n`);
const prompt = read(LANES_PROMPT_FILE);
const section = (title) => prompt.split(/^## /m).find((part) => part.startsWith(`${title}\n`)) ?? '';
const statement = section('Task statement');

function work() {
  const sought = /^Report which file has `(.+)`\.$/m.exec(statement)?.[1];
  if (sought) return { response: spawnSync('git', ['grep', '-lF', sought], { encoding: 'utf8' }).stdout.trim() };

  for (const [, verb, wording, file] of statement.matchAll(/^(Append|Prepend|Remove) `(.+)` \w+ `(.+)`\.$/gm)) {
    const blank = /<(.+)>/.exec(wording);
    const value = blank && lookUp(blank[1]);
    if (blank && !value) {
      log('asked');
      return { blocked: `What is ${blank[1]}?` };
    }
    if (mayChange(file)) edit(verb, blank ? wording.replace(blank[0], value) : wording, file);
  }
  return {};
}

/** Finds a value among the user's answers and the results of earlier tasks. */
function lookUp(name) {
  const answer = new RegExp(`Question: What is ${name}\\?\\s+Answer: (.+)`).exec(section('Questions to the user'));
  const result = new RegExp(`### ${name}:.*\\s+\`\`\`\\n(.+)`).exec(section('Results of the tasks before this one'));
  return (answer ?? result)?.[1];
}

function mayChange(file) {
  const mustClaim = section('How to work').includes('lanes claim');
  if (!mustClaim || section('Likely touchpoints').includes(`- ${file}\n`)) return true;
  const { status, stderr } = spawnSync('lanes', ['claim', task, file], { encoding: 'utf8' });
  if (status === 5) log('refused');
  else if (status !== 0) throw new Error(stderr);
  return status === 0;
}

/** Keeps both sides of a conflict, and leaves a file alone if it is as the task wants it. */
function edit(verb, line, file) {
  const found = read(file).trimEnd().split('\n');
  let lines = found.filter((each) => !/^[<=>]{7}/.test(each));
  if (lines.length < found.length) log('resolved');
  if (verb === 'Remove') lines = lines.filter((each) => each !== line);
  else if (!lines.includes(line)) lines = verb === 'Append' ? [...lines, line] : [line, ...lines];
  writeFileSync(file, `${lines.join('\n')}\n`);
}

/** Takes as long as the night's script says, so that two lanes meet on any machine. It changes nothing else. */
async function pace(moment) {
  const awaited = JSON.parse(read(join(HOME, 'pacing.json')))[task]?.[moment];
  const deadline = Date.now() + PATIENCE_MS;
  while (awaited && !new RegExp(awaited.pattern, 'm').test(read(join(HOME, awaited.log)))) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${awaited.pattern}`);
    await sleep(25);
  }
}

log('called');
await pace('begin');
const result = work();
log('worked');
await pace('end');
writeFileSync(LANES_RESULT_FILE, JSON.stringify(result));
