#!/bin/sh
# usage: embed.sh PROFILE...
# Prints them as the rows of a C++ table.
set -eu
for profile; do
  printf '{"%s", R"profile(%s\n)profile"},\n' "$(basename "$profile" .yaml)" "$(cat "$profile")"
done
