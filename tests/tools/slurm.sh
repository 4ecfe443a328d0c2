. "$SUPPORT/tools.sh"
isolate
start_sshd
start_slurm
cp "$SUPPORT/obedient.c" .
in_state() { gangway jobs | grep -E "^$1 .* $2"; }

gangway submit obedient.c --dry-run --partition gpu --nodes 2 --ranks 4 --threads 8 --gpus a100:2 \
  --time 1:30:00 --module openmpi/4.1 >script
for line in partition=gpu nodes=2 ntasks=4 cpus-per-task=8 gres=gpu:a100:2 time=1:30:00; do
  has script "^#SBATCH --$line$"
done
has script '^module load openmpi/4.1'
has script '^export OMP_NUM_THREADS=8$'
exits 2 gangway submit obedient.c --name $'two\nlines'
has messages 'two\\nlines'
equal "$(squeue --noheader --states=all)" ''

# Here, as on a login node.
name='it'\''s "my" $(job) \ #1'
job=$(gangway submit obedient.c --name "$name" -- 'a b' '$HOME' $'\n#SBATCH --nodes=9')
equal "$(squeue --noheader --states=all --jobs="$job" --format=%j)" "$name"
equal "$(gangway logs --follow)" $'[a b][$HOME][\n#SBATCH --nodes=9]'
refused 'not accepted.*[Ii]nvalid partition' gangway submit obedient.c --partition none

# Through a target.
gangway target add cluster box --partition gpu --gpus a100:1 --module gcc
on_target module 'echo "module $*"'
job=$(gangway submit obedient.c --on cluster --threads 2 -- shell 'echo $USER $CUDA_VISIBLE_DEVICES $OMP_NUM_THREADS >made; false')
exits 1 gangway logs "$job" --follow
has out 'module load gcc'
equal "$(cat "results/job$job-1/made")" 'tester 0 2'
in_state "$job" 'FAILED +exit 1'
has ".state/gangway/jobs/cluster-$job.toml" '^version = 1'
refused 'ended already' gangway cancel "$job"
refused 'not accepted' gangway submit obedient.c --on cluster --gpus a100:9

job=$(gangway submit obedient.c --on cluster --partition closed)
in_state "$job" PENDING
gangway cancel "$job"
exits 1 gangway logs "$job" --follow
has messages CANCELLED

# A job outlives a cut connection.
job=$(gangway submit obedient.c --on cluster -- wait)
eventually sh -c "gangway logs $job | grep waiting"
eventually gone ssh
gangway logs "$job" --follow >live 2>said &
eventually grep waiting live
sessions=$(pgrep --uid tester --exact sshd)
kill -KILL $sessions
in_state "$job" RUNNING
gangway cancel "$job"
wait $! && fail 'a cancelled job passed'
eventually in_state "$job" CANCELLED
refused 'no job 999' gangway logs 999

# `run` waits for an allocation, and Ctrl-C gives it back.
exits 7 gangway run obedient.c --on cluster -- exit 7
set -m
gangway run obedient.c --on cluster -- wait >live-run 2>said </dev/null &
eventually grep waiting live-run
kill -INT -- -$!
wait $! && fail 'an interrupted run passed'
eventually gone obedient
eventually sh -c '[ -z "$(squeue --noheader)" ]'

cp -r "$CHECKOUT/examples/mpi-jacobi/"{gangway.toml,jacobi.c} .
exits 0 gangway run --config small --on cluster --device emulator
expected=$(grep sweeps out)
gangway submit --config small --on cluster --device emulator --ranks 4 --profile
exits 0 gangway logs --follow
equal "$(grep sweeps out)" "$expected"
has messages '^rank 3 '
has results/profile-1/profile.html '"rank 3"'
gangway submit --config small --device emulator --profile
exits 0 gangway logs --follow
has results/profile-2/profile.json '"rank 1"'
exits 0 gangway logs
absent results/profile-3
