# Runs the `sh` blocks of the tools' pages. The `console` blocks are those of tests/install.
. "$SUPPORT/tools.sh"
isolate
start_sshd
start_slurm

blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$CHECKOUT/docs/$2.md"; }
follow() {
  blocks sh "$1" >commands
  has commands gangway
  source commands
}

follow install
follow projects
blocks toml projects >gangway.toml
follow remote
follow slurm
mkdir ../jacobi
cd ../jacobi
cp "$CHECKOUT/examples/mpi-jacobi/"{gangway.toml,jacobi.c} .
follow mpi
