#include <stdio.h>
#include <string.h>

enum colour { RED = -1 };
struct opaque;
struct grid {
  int n;
  float *cells;
  short edge[4];
};
struct packet {
  int n;
  char body[];
};
extern double later[];

static int calls;
static int next(void) { return calls++; }

static void variable_length(int n, int m, double rows[n][m]) {
  long local[n][m];
#pragma acc enter data copyin(rows[0:n][0:m], local, local[1:][:])
}

int main(void) {
  register unsigned char small = 0;
  const volatile _Bool flag = 1;
  enum colour colour = RED;
  double _Complex z = 0;
  long double wide = 0;
  float cells[6], cube[2][2][2][2][2], *table[3] = {cells, cells, cells}, **rows = table;
  struct grid grids[2] = {{6, cells, {0}}, {6, cells, {0}}}, *grid = grids;
  struct opaque *handle = 0;
  struct packet header = {0}, *packet = &header;
  double matrix[2][3];
  char name[] = "abc";

  puts("-- scalars");
#pragma acc enter data copyin(small, flag, colour, z, wide, handle, *grid)
  puts("-- arrays and pointers");
#pragma acc enter data copyin(table, cells[2:], rows[1:2][:6], rows[0:3][4], rows[1][2:3], cells[5])
  puts("-- members");
#pragma acc enter data copyin(grid->cells[:grid->n], grids[1].edge[flag ? 1 : 2:2]) attach(table[1])
  puts("-- unknown lengths");
#pragma acc enter data copyin(later[0:2], packet->body[0:0])
  puts("-- variable lengths");
  variable_length(2, 3, matrix);
  puts("-- a reduction sees the innermost type");
#pragma acc parallel reduction(+ : cube)
  ;
  puts("-- each expression once");
#pragma acc update self(table[next()][next():next()], cells[next():]) async(next())
  printf("%d calls\n", calls);
#pragma acc update self(strchr(name, 'b')[0:1])
  puts("-- a false condition moves nothing");
#pragma acc parallel if (handle) copy(grids[next()].n) firstprivate(z)
  printf("%d calls\n", calls);
#pragma acc serial self(0.5) copy(z)
  ;
  return 0;
}

double later[2];
