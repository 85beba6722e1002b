/* The same loop for OpenACC and for OpenMP. The tests name these lines. */
int cuInit(unsigned flags);

int main(void) {
  float values[100] = {1};
  cuInit(0);
#pragma acc enter data copyin(values)
#pragma omp target enter data map(to : values)
  for (int step = 0; step < 3; ++step) {
#pragma acc parallel loop present(values)
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 100; ++i) values[i] *= 2;
  }
#pragma acc update self(values)
#pragma omp target update from(values)
  return values[0] == 8 ? 0 : 1;
}
