# Work and commit in the working directory, also if it is a linked worktree or lies below the top of its repository.
# Hooks and configuration stay protected. Allow a remote's host yourself.
extends: [secrets]
filesystem:
  allowWrite: [.]
git:
  allowCommits: true
