// A sparse matrix times a vector. Rows differ in length, so warps diverge, and columns are random within a band.
#include <random>
#include <vector>

constexpr int kRows = 16384;
constexpr int kBand = 2048;
constexpr int kThreads = 128;

__global__ void spmv(const int* starts, const int* columns, const float* values, const float* x, float* y) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) {
    sum += values[i] * x[columns[i]];
  }
  y[row] = sum;
}

template <typename Value>
Value* on_device(const std::vector<Value>& host) {
  Value* device;
  cudaMalloc(&device, host.size() * sizeof(Value));
  cudaMemcpy(device, host.data(), host.size() * sizeof(Value), cudaMemcpyHostToDevice);
  return device;
}

int main() {
  std::minstd_rand random;
  std::vector<int> starts = {0}, columns;
  for (int row = 0; row < kRows; ++row) {
    for (int left = 1 + random() % 8; left > 0; --left) columns.push_back((row + random() % kBand) % kRows);
    starts.push_back(columns.size());
  }
  const std::vector<float> values(columns.size(), 1), ones(kRows, 1);
  spmv<<<kRows / kThreads, kThreads>>>(on_device(starts), on_device(columns), on_device(values), on_device(ones),
                                       on_device(ones));
  return cudaDeviceSynchronize();
}
