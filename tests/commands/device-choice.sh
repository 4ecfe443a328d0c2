export CUDA_VISIBLE_DEVICES=
gwcc -acc "$SUPPORT/sum.c" -o program
equal "$(./program 2>messages)" 4950
equal "$(wc -l <messages)" 1
has messages multicore

for variable in GANGWAY_DEVICE ACC_DEVICE_TYPE; do
  equal "$(env $variable=multicore ./program 2>&1)" 4950
  refused 'nvidia|GPU' env $variable=nvidia ./program
  refused emulator env $variable=emulator ./program
  refused abacus env $variable=abacus ./program
done

gwcc -acc --device=nvidia "$SUPPORT/sum.c" -o program
refused 'nvidia|GPU' ./program

for flag in -acc=multicore -acc=host -ta=multicore; do
  gwcc $flag "$SUPPORT/sum.c" -o program
  equal "$(./program 2>&1)" 4950
done

gwcc -acc -gpu=managed "$SUPPORT/sum.c" -o program 2>messages
has messages '^gwcc: warning: .*multicore'
equal "$(./program 2>&1)" 4950
