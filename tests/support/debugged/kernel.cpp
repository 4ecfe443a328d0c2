struct Grid {
  int size = 6;
  float cells[6] = {0, 1, 2, 3, 4, 5};

  template <class T> void shift(const T &by) {
#pragma omp target teams distribute parallel for map(tofrom: this[0:1])
    for (int i = 0; i < size; i++) {
      T moved = cells[i] + by;
      cells[i] = moved; /* in loop */
    }
  }
};

int main() {
  Grid grid;
  grid.shift(0.5f);
  return grid.cells[2] != 2.5f;
}
