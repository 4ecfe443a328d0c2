. "$SUPPORT/checked.sh"
findings openacc.c gwcc -acc
