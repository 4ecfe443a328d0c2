CFLAGS=${FLAGS/-acc /} CXXFLAGS=${FLAGS/-acc /} \
  cmake -B build --toolchain "$(gangway cmake-toolchain)"
cmake --build build --parallel 2
cp build/program build/libshared_part.so .
