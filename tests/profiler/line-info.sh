# NVIDIA's tools get readable names and source lines, and the kernels are still optimised.
cp "$SUPPORT/sum.c" .
gwcc -O2 -acc -gpu=lineinfo,keep -c sum.c
has sum.sm_50.ptx '\.entry main_[0-9]+_gpu1\('
has sum.sm_50.ptx '\.file.*sum\.c"'
has sum.sm_50.ptx $'^\t\\.loc\t1 [1-9]'
lacks sum.sm_50.ptx '^\.target.*debug'
