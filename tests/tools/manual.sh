# Runs the commands of the tools' pages, with real servers.
. "$SUPPORT/tools.sh"
isolate
start_sshd
start_slurm

follow() {
  manual tools/manual "$1" >commands
  has commands gangway
  source commands
}

follow install
follow projects
sed -n '/^```toml$/,/^```$/{/^```/!p}' "$CHECKOUT/docs/projects.md" >gangway.toml
follow remote
follow slurm
mkdir ../jacobi
cd ../jacobi
cp "$CHECKOUT/examples/mpi-jacobi/"{gangway.toml,jacobi.c} .
follow mpi
