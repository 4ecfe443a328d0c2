# A CUDA project, alone and with Fortran.
. "$SUPPORT/tools.sh"
sum='The sum of 1 to 1000000 is 500000500000'

gangway new sum --lang cuda
cd sum
equal "$(gangway run)" "$sum"
editor_accepts 1
equal "$(gangway check -- 100)" 'The sum of 1 to 100 is 5050'

echo '#define N 7' >src/n.h
sed -i 's/^int main(int argc, char \*\*argv)/#include "n.h"\nextern "C" void sum()/; s/argc > 1 .*/N;/' src/main.cu
echo 'interface; subroutine sum() bind(c); end; end interface; call sum(); end' >src/start.f90
equal "$(gangway run)" 'The sum of 1 to 7 is 28'
echo '#define N 8' >src/n.h
equal "$(gangway run)" 'The sum of 1 to 8 is 36'
