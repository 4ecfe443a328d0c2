. "$SUPPORT/checked.sh"
each_kind kinds.c gwcc
