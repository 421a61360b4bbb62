// Three ways to transpose a matrix: straight, through a tile of shared memory, and with that tile padded.
constexpr int kSide = 2048;
constexpr int kTile = 32;
constexpr int kRows = 8;  // of threads in a block

__global__ void naive(const float* in, float* out) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  const int y = blockIdx.y * kTile + threadIdx.y;
  for (int row = 0; row < kTile; row += kRows) {
    out[x * kSide + y + row] = in[(y + row) * kSide + x];
  }
}

template <int kPadding>
__device__ void through_tile(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + kPadding];
  const int x = threadIdx.x;
  for (int row = 0; row < kTile; row += kRows) {
    const int y = threadIdx.y + row;
    tile[y][x] = in[(blockIdx.y * kTile + y) * kSide + blockIdx.x * kTile + x];
  }
  __syncthreads();
  for (int row = 0; row < kTile; row += kRows) {
    const int y = threadIdx.y + row;
    out[(blockIdx.x * kTile + y) * kSide + blockIdx.y * kTile + x] = tile[x][y];
  }
}

__global__ void tiled(const float* in, float* out) { through_tile<0>(in, out); }

__global__ void padded(const float* in, float* out) { through_tile<1>(in, out); }

int main() {
  float *in, *out;
  cudaMalloc(&in, kSide * kSide * sizeof(float));
  cudaMalloc(&out, kSide * kSide * sizeof(float));
  cudaMemset(in, 0, kSide * kSide * sizeof(float));
  const dim3 grid(kSide / kTile, kSide / kTile), block(kTile, kRows);
  naive<<<grid, block>>>(in, out);
  tiled<<<grid, block>>>(in, out);
  padded<<<grid, block>>>(in, out);
  return cudaDeviceSynchronize();
}
