// Host threads each issue a chain of deferred transfers and target regions,
// ordered by depend clauses, and read the result right after taskwait.
#include <cstdio>
#include <vector>

static long run_batch(int batch, int n)
{
    std::vector<long> storage(n);
    long *v = storage.data();
    for (int i = 0; i < n; i++)
        v[i] = (i + batch) % 17;

#pragma omp target enter data map(to: v[0:n]) nowait depend(out: v[0])
#pragma omp target teams distribute parallel for map(alloc: v[0:n]) nowait depend(inout: v[0])
    for (int i = 0; i < n; i++)
        v[i] += batch;
#pragma omp target teams distribute parallel for map(alloc: v[0:n]) nowait depend(inout: v[0])
    for (int i = 0; i < n; i++)
        v[i] *= v[i];
#pragma omp target exit data map(from: v[0:n]) nowait depend(inout: v[0])
#pragma omp taskwait

    long sum = 0;
    for (long value : storage)
        sum += value;
    return sum;
}

int main()
{
    long result[4];
#pragma omp parallel for num_threads(2)
    for (int batch = 0; batch < 4; batch++)
        result[batch] = run_batch(batch, 3000);

    for (int batch = 0; batch < 4; batch++)
        std::printf("batch %d sum %ld\n", batch, result[batch]);
}
//~ flags: -mp=gpu
