import { PLAIN_SIDE, type PlayPage, playPage, type Side } from "../page";

function pair(compare: PlayPage["compare"], a: Partial<Side>, b: Partial<Side>): PlayPage {
  return { ...playPage(a), compare, b: { ...PLAIN_SIDE, ...a, ...b } };
}

const NAIVE_TRANSPOSE = `const int N = 512;

__global__ void transpose(float* out, const float* in) {
  int x = blockIdx.x * 32 + threadIdx.x;
  int y = blockIdx.y * 32 + threadIdx.y;
  out[x * N + y] = in[y * N + x];
}

transpose<<<dim3(N / 32, N / 32), dim3(32, 32)>>>(out, in);
`;

const TILED_TRANSPOSE = `const int N = 512;
const int PAD = 0;

__global__ void transpose(float* out, const float* in) {
  __shared__ float tile[32][32 + PAD];
  int tx = threadIdx.x, ty = threadIdx.y;
  int x = blockIdx.x * 32, y = blockIdx.y * 32;
  tile[ty][tx] = in[(y + ty) * N + x + tx];
  __syncthreads();
  out[(x + ty) * N + y + tx] = tile[tx][ty];
}

transpose<<<dim3(N / 32, N / 32), dim3(32, 32)>>>(out, in);
`;

const PARTICLES = `const int N = 262144;
struct Particle { float x, y, z, mass; };

__global__ void weigh(const Particle* all, float* out) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  out[t] = 9.81f * all[t].mass;
}

weigh<<<N / 256, 256>>>(all, out);
`;

const GATHER = `// Each thread reads an element within BAND of its own.
const int BAND = 256;
const int N = 65536;
int index[N] = (i + hash(i) % BAND) % N;
float in[N], out[N];

kernel gather<<<N / 256, 256>>> {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  out[t] = in[index[t]];
}
`;

const REUSE = `// One warp reads LINES lines, and then reads them again.
// L1 holds 8. How many can it read, and still hit?
const int LINES = 6;
float a[LINES * 32], out[32];

kernel twice<<<1, 32>>> {
  float sum = 0;
  for (int pass = 0; pass < 2; pass++)
    for (int k = 0; k < LINES; k++)
      sum += a[k * 32 + threadIdx.x];
  out[threadIdx.x] = sum;
}
`;

const ROW_SUMS = `#define WIDTH 64
#define ROWS 4096

__kernel void row_sums(__global const float* in, __global float* sums) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < WIDTH; k++)
    sum += in[row * WIDTH + k];
  sums[row] = sum;
}

enqueue row_sums(in, sums) global(ROWS) local(256);
`;

export const FIRST_PAGE = playPage({ code: "a[threadIdx.x * STRIDE + OFFSET]", defines: { STRIDE: 2, OFFSET: 0 } });

export const EXAMPLES: [title: string, page: PlayPage][] = [
  ["A stride and an offset", FIRST_PAGE],
  ["Banks of shared memory", playPage({ code: "tile[threadIdx.x * STRIDE]", defines: { STRIDE: 4 }, shared: true })],
  ["One field of a structure", playPage({ code: PARTICLES })],
  ["A gather", playPage({ code: GATHER })],
  ["Lines fill, hit and leave", playPage({ code: REUSE, tab: "steps", tiny: true })],
  ["A transpose and its fixes", playPage({ code: NAIVE_TRANSPOSE })],
  ["OpenCL on a Radeon", playPage({ code: ROW_SUMS, gpu: "hd6970" })],
  ["Two transposes side by side", pair("versions", { code: NAIVE_TRANSPOSE }, { code: TILED_TRANSPOSE })],
  [
    "Two GPUs side by side",
    pair("gpus", { code: "a[threadIdx.x + OFFSET]", defines: { OFFSET: 1 } }, { gpu: "fermi" }),
  ],
];
