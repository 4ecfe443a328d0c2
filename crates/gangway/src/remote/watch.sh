# Without a terminal, sshd sends no signal when its client goes. So a watcher ends this process
# group, more firmly each time, once the connection has gone or a file `stop` has appeared.
connection=$PPID
(
  trap '' INT TERM HUP
  while kill -0 $connection && [ ! -e stop ]; do
    kill -0 $$ || exit
    sleep 0.2
  done
  for signal in INT TERM TERM KILL; do
    kill -$signal 0
    for _ in {1..10}; do
      sleep 0.2
      kill -0 $$ || exit
    done
  done
) </dev/null >/dev/null 2>&1 &
# This shell outlives the program, to pass on how it ended.
trap : INT TERM
