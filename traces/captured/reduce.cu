// A sum: asynchronous copies into shared memory, a tree with barriers, and one atomic for each block.
#include <cuda_pipeline.h>

constexpr int kThreads = 256;
constexpr int kBlocks = 1024;
constexpr int kSteps = 4;

__global__ void reduce(const float4* in, float* total) {
  __shared__ float4 staged[kSteps][kThreads];
  __shared__ float sums[kThreads];
  for (int step = 0; step < kSteps; ++step) {
    const int i = (step * gridDim.x + blockIdx.x) * kThreads + threadIdx.x;
    __pipeline_memcpy_async(&staged[step][threadIdx.x], &in[i], sizeof(float4));
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  float sum = 0;
  for (int step = 0; step < kSteps; ++step) {
    const float4 four = staged[step][threadIdx.x];
    sum += four.x + four.y + four.z + four.w;
  }
  sums[threadIdx.x] = sum;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, sums[0]);
}

int main() {
  constexpr size_t kBytes = sizeof(float4) * kSteps * kBlocks * kThreads;
  float4* in;
  float* total;
  cudaMalloc(&in, kBytes);
  cudaMalloc(&total, sizeof(float));
  cudaMemset(in, 0, kBytes);
  cudaMemset(total, 0, sizeof(float));
  reduce<<<kBlocks, kThreads>>>(in, total);
  return cudaDeviceSynchronize();
}
