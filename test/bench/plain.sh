#!/bin/sh
# What Laneway is measured against: a worktree for each task, three going at all times, merged with no check.
# Usage, in a checkout of main: plain.sh <file>...   Each task appends a line to its file.
set -e

# A lock is a pipe that holds one line, so waiting for it takes no polling. macOS has no flock.
locks=$(mktemp -d)
mkfifo "$locks/worktrees" "$locks/main"
exec 3<>"$locks/worktrees" 4<>"$locks/main"
rm -r "$locks"
echo >&3
echo >&4

task='
set -e
locked() {
  lock=$1
  shift
  read -r _ <&"$lock"
  "$@" && code=0 || code=$?
  echo >&"$lock"
  return "$code"
}
name=task-$1
# Git commands that list the worktrees fail on one that is half made or half removed. The files need no lock.
locked 3 git worktree add --quiet --no-checkout -b "$name" "../$name" main
(cd "../$name" && git reset --quiet --hard && sh -c "echo changed >> $2" && git add --all && git commit --quiet -m "$name")
locked 4 git merge --quiet --no-edit "$name"
rm -rf "../$name"
locked 3 git worktree remove "../$name"
locked 3 git branch --quiet --delete "$name"
'

n=0
for file; do
  n=$((n + 1))
  echo "$n $file"
done | xargs -P 3 -n 2 sh -c "$task" task
