. "$SUPPORT/checked.sh"
each_kind kinds.c gwcxx -x c++
