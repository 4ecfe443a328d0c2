. "$SUPPORT/checked.sh"
findings cuda.cu gwcxx
