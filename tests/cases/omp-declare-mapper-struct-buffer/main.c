/* A default mapper carries a struct together with the buffer it points to;
   the device reaches the buffer through a pointer to the struct. */
#include <stdio.h>
#include <stdlib.h>

struct series {
    int length;
    long *term;
};
#pragma omp declare mapper(struct series s) map(s, s.term[0:s.length])

#pragma omp declare target
static long gap(const struct series *s, int i)
{
    return s->term[i + 1] - s->term[i];
}
#pragma omp end declare target

int main(void)
{
    int n = 250;
    struct series cubes = {n + 1, malloc((n + 1) * sizeof(long))};
    struct series gaps = {n, calloc(n, sizeof(long))};
    long *gaps_buffer = gaps.term;
    for (long i = 0; i <= n; i++)
        cubes.term[i] = i * i * i;

#pragma omp target teams distribute parallel for map(to: cubes) map(tofrom: gaps)
    for (int i = 0; i < n; i++)
        gaps.term[i] = gap(&cubes, i);

    long sum = 0;
    for (int i = 0; i < gaps.length; i++)
        sum += gaps.term[i];
    printf("last %ld sum %ld\n", gaps.term[n - 1], sum);
    printf("host pointer kept %d\n", gaps.term == gaps_buffer);
    free(cubes.term);
    free(gaps.term);
    return 0;
}
//~ flags: -mp=gpu
