#include "fill.h"

void fill_elsewhere(int *a, int n) { fill(a, n, 5); }
