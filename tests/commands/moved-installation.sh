mkdir -p 'a prefix/lib'
prefix=$(dirname "$(command -v gwcc)")/..
cp -r "$prefix/bin" 'a prefix'
refused 'lib/gangway' 'a prefix/bin/gwcc' --version
cp -rs "$(realpath "$prefix/lib/gangway")" 'a prefix/lib'
ln -s 'a prefix/bin/gwcc' cc
./cc --version >version
has version '^gwcc \(Gangway\) [0-9]'
./cc -acc --device=emulator "$SUPPORT/sum.c"
equal "$(launches ./a.out)" 4950
equal "$('a prefix/bin/gangway' cmake-toolchain)" "$(pwd -P)/a prefix/lib/gangway/toolchain.cmake"

# A back end that dies leaves a reproducer.
backend='a prefix/lib/gangway/gangway-backend'
rm "$backend"
printf '#!/bin/sh\nkill -SEGV $$\n' >"$backend"
chmod +x "$backend"
TMPDIR=$PWD refused 'Gangway crashed' ./cc -acc -c "$SUPPORT/sum.c"
absent sum.o
"$prefix/lib/gangway/gangway-backend" gangway-*/*job.json
rm -r 'a prefix'
