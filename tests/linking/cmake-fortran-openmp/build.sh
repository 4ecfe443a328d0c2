FFLAGS=${FLAGS/-acc /} cmake -B build -G Ninja --toolchain "$(gangway cmake-toolchain)"
cmake --build build
cp build/program .
