#!/bin/sh
# What Laneway is measured against: a worktree for each task, three at a time, merged with no check.
# Usage, in a checkout of main: plain.sh <file>...   Each task appends a line to its file.
set -e
n=0
while [ $# -gt 0 ]; do
  batch=
  for _ in 1 2 3; do
    [ $# -gt 0 ] || break
    n=$((n + 1))
    batch="$batch task-$n"
    # One at a time, because concurrent calls trip over each other's metadata. The checkouts run together.
    git worktree add --quiet --no-checkout -b "task-$n" "../task-$n" main
    (cd "../task-$n" && git reset --quiet --hard && sh -c "echo changed >> $1" && git add --all && git commit --quiet -m "task-$n") &
    shift
  done
  wait
  for task in $batch; do
    git merge --quiet --no-edit "$task"
    git worktree remove "../$task"
    git branch --quiet --delete "$task"
  done
done
