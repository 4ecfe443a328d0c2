. "$SUPPORT/checked.sh"
findings openacc.f90 gwfc -acc
