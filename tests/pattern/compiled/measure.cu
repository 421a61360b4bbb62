// Runs the kernels on a GPU, on the arrays that pasted.pattern declares.
#include <numeric>
#include <vector>

#include "kernels.cuh"

int main() {
  constexpr int kCount = 1 << 24;
  float *a, *b, *c;
  int* ramp;
  for (float** array : {&a, &b, &c}) {
    cudaMalloc(array, kCount * sizeof(float));
    cudaMemset(*array, 0, kCount * sizeof(float));
  }
  std::vector<int> numbers(kCount);
  std::iota(numbers.begin(), numbers.end(), 0);
  cudaMalloc(&ramp, kCount * sizeof(int));
  cudaMemcpy(ramp, numbers.data(), kCount * sizeof(int), cudaMemcpyHostToDevice);
#include "launches.inc"
  return cudaDeviceSynchronize();
}
