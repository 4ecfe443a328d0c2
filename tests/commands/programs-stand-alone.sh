gwcc -acc "$SUPPORT/sum.c" -o program
readelf --dynamic program | grep NEEDED | grep -Ev 'lib(c|m|gcc_s|dl|pthread)\.so|ld-linux' >extra || true
empty extra

# The runtime shows nothing but its interface, so it replaces nothing of the C library's.
nm --extern-only --defined-only --just-symbols "$(dirname "$(gangway cmake-toolchain)")/libgangway_runtime.a" |
  grep -Ev '^(__gangway_|acc_|omp_|__kmpc_omp_task_with_deps$|cuda[A-Z]|__cuda(Push|Pop)CallConfiguration$|$)|:$' >extra || true
empty extra
