. "$SUPPORT/checked.sh"
findings openmp.cpp gwcxx -mp
