. "$SUPPORT/checked.sh"
each_kind kinds.F90 gwfc
