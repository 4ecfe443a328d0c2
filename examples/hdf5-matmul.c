/* Multiplies the matrices A and B of an HDF5 file. Without a file, it first writes matrices.h5.

     gwcc -fast -acc hdf5-matmul.c $(pkg-config --cflags --libs hdf5) -o hdf5-matmul
     ./hdf5-matmul [FILE.h5] */
//~ packages: hdf5
#include "timing.h"
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
  long rows, columns;
  double *values;
} Matrix;

static void require(int holds, const char *complaint, const char *name) {
  if (holds) return;
  fprintf(stderr, "hdf5-matmul: %s: %s\n", name, complaint);
  exit(1);
}

static Matrix new_matrix(long rows, long columns, const char *name) {
  Matrix matrix = {rows, columns, calloc(rows, columns * sizeof(double))};
  require(matrix.values != NULL, "out of memory", name);
  return matrix;
}

static void write_random(hid_t file, const char *name, long rows, long columns) {
  Matrix matrix = new_matrix(rows, columns, name);
  for (long i = 0; i < rows * columns; i++) matrix.values[i] = drand48();
  hid_t space = H5Screate_simple(2, (hsize_t[]){rows, columns}, NULL);
  hid_t set = H5Dcreate2(file, name, H5T_IEEE_F64LE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  herr_t status = H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, matrix.values);
  require(status >= 0, "cannot be written", name);
  H5Dclose(set);
  H5Sclose(space);
  free(matrix.values);
}

static Matrix read_matrix(hid_t file, const char *name) {
  hid_t set = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(set);
  require(H5Sget_simple_extent_ndims(space) == 2, "is not a matrix in the file", name);
  hsize_t extents[2];
  H5Sget_simple_extent_dims(space, extents, NULL);
  Matrix matrix = new_matrix(extents[0], extents[1], name);
  herr_t status = H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, matrix.values);
  require(status >= 0, "cannot be read", name);
  H5Sclose(space);
  H5Dclose(set);
  return matrix;
}

/* c is n x m, a is n x l, and b is l x m. */
static void multiply_serial(long n, long m, long l, double *c, const double *a, const double *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      double sum = 0;
      for (long k = 0; k < l; k++) sum += a[i * l + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

static void multiply_parallel(long n, long m, long l, double *c, const double *a, const double *b) {
#pragma acc parallel loop collapse(2) copyin(a[0:n * l], b[0:l * m]) copyout(c[0:n * m])
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      double sum = 0;
      for (long k = 0; k < l; k++) sum += a[i * l + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

int main(int argc, char **argv) {
  int makes_its_own = argc == 1 || is_small(argc, argv);
  const char *path = makes_its_own ? "matrices.h5" : argv[1];
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  if (makes_its_own) {
    long size = is_small(argc, argv) ? 50 : 1200;
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    require(file >= 0, "cannot be created", path);
    write_random(file, "A", size, size + 7);
    write_random(file, "B", size + 7, size - 3);
    H5Fclose(file);
  }
  hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
  require(file >= 0, "cannot be opened as HDF5", path);
  Matrix a = read_matrix(file, "A"), b = read_matrix(file, "B");
  H5Fclose(file);
  require(a.columns == b.rows, "A needs as many columns as B has rows", path);
  long n = a.rows, m = b.columns, l = a.columns;
  Matrix expected = new_matrix(n, m, "the product"), c = new_matrix(n, m, "the product");
  multiply_parallel(0, 0, 0, c.values, a.values, b.values); /* Starts the device. */

  double start = seconds();
  multiply_serial(n, m, l, expected.values, a.values, b.values);
  double middle = seconds();
  multiply_parallel(n, m, l, c.values, a.values, b.values);
  double end = seconds();

  printf("%ld x %ld times %ld x %ld, from %s\n", n, l, l, m, path);
  compare_times(middle - start, end - middle);
  double largest = 0;
  for (long i = 0; i < n * m; i++) largest = fmax(largest, fabs(expected.values[i]));
  for (long i = 0; i < n * m; i++)
    require(fabs(c.values[i] - expected.values[i]) <= 1e-10 * largest, "is wrong", "the product");
}
