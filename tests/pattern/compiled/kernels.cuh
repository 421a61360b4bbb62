// Kernels on which a compiler changes the accesses. launches.inc launches each once, and h100.csv has what an H100
// counted for nvcc's code. To measure again:
//   nvcc -O3 -arch=sm_90 measure.cu -o measure && warpline compare --measure --save h100.csv -- ./measure
#pragma once

struct Item {
  float mass, rest[5];
};
struct Plain {
  float x, y, z, w;
};
struct __align__(16) Aligned {
  float x, y, z, w;
};

// Loads that are repeated, unused, or of what was just stored.
__global__ void read_twice(const float* a, float* b) { b[threadIdx.x] = a[threadIdx.x] * a[threadIdx.x]; }
__global__ void reread_after_store(const float* a, float* b) {
  b[threadIdx.x] = a[threadIdx.x];
  b[threadIdx.x + 32] = a[threadIdx.x];
}
__global__ void reread_restrict(const float* __restrict__ a, float* __restrict__ b) {
  b[threadIdx.x] = a[threadIdx.x];
  b[threadIdx.x + 32] = a[threadIdx.x];
}
__global__ void reread_one_restrict(const float* a, float* __restrict__ b) {
  b[threadIdx.x] = a[threadIdx.x];
  b[threadIdx.x + 32] = a[threadIdx.x];
}
__global__ void reread_other_type(const int* index, float* b) {
  b[threadIdx.x] = index[threadIdx.x];
  b[threadIdx.x + 32] = index[threadIdx.x];
}
__global__ void reread_after_barrier(const float* a, float* b) {
  const float first = a[threadIdx.x];
  __syncthreads();
  b[threadIdx.x] = first + a[threadIdx.x];
}
__global__ void reread_restrict_after_barrier(const float* __restrict__ a, float* b) {
  const float first = a[threadIdx.x];
  __syncthreads();
  b[threadIdx.x] = first + a[threadIdx.x];
}
__global__ void reread_volatile(volatile float* a, float* b) { b[threadIdx.x] = a[threadIdx.x] * a[threadIdx.x]; }
__global__ void reread_ldg(const float* a, float* b) {
  b[threadIdx.x] = __ldg(a + threadIdx.x) * __ldg(a + threadIdx.x);
}
__global__ void reread_ldcg(const float* a, float* b) {
  b[threadIdx.x] = __ldcg(a + threadIdx.x) * __ldcg(a + threadIdx.x);
}
__global__ void reread_gather(const int* index, const float* a, float* b) {
  const int t = threadIdx.x;
  b[t] = a[index[t] * 2] + a[index[t] * 2] * a[index[t] * 2 + 1];
}
__global__ void unused_load(const float* a, float* b) {
  [[maybe_unused]] const float unused = a[threadIdx.x * 32];
  b[threadIdx.x] = 1;
}
__global__ void read_own_store(float* a, float* b) {
  a[threadIdx.x] = threadIdx.x;
  b[threadIdx.x] = a[threadIdx.x];
}
__global__ void update_twice(float* a) {
  a[threadIdx.x] += 1;
  a[threadIdx.x] *= 3;
}
__global__ void update_neighbours(float* a) {
  const int t = threadIdx.x * 2;
  a[t] += 1;
  a[t + 1] += a[t];
  a[t] *= 3;
}
__global__ void shared_never_read(const float* a, float* b) {
  __shared__ float s[32];
  s[threadIdx.x] = a[threadIdx.x];
  b[threadIdx.x] = 1;
}
__global__ void shared_own_store(const float* a, float* b) {
  __shared__ float s[32], r[32];
  s[threadIdx.x] = a[threadIdx.x];
  r[threadIdx.x] = s[threadIdx.x] * 2;
  const float mine = s[threadIdx.x];
  __syncthreads();
  b[threadIdx.x] = mine + s[31 - threadIdx.x] + r[31 - threadIdx.x];
}
__global__ void running_maximum(const float* a, float* b) {
  float best = 0;
  for (int k = 0; k < 8; k++)
    if (a[k * 32 + threadIdx.x] > best) best = a[k * 32 + threadIdx.x];
  b[threadIdx.x] = best;
}
__global__ void overlapping_windows(const float* a, float* b) {
  float sum = 0;
  for (int k = 0; k < 4; k++) sum += a[threadIdx.x + k] * a[threadIdx.x + k + 1];
  b[threadIdx.x] = sum;
}

__global__ void same_in_both_branches(const float* a, float* b) {
  if (threadIdx.x & 1) {
    b[threadIdx.x] = a[threadIdx.x] + 1;
  } else {
    b[threadIdx.x] = a[threadIdx.x] * 3;
  }
}
__global__ void warp_steps(float* b) {
  __shared__ float s[64];
  s[threadIdx.x] = b[threadIdx.x];
  for (int d = 16; d > 0; d /= 2) {
    __syncwarp();
    s[threadIdx.x] += s[threadIdx.x + d];
  }
  b[threadIdx.x] = s[threadIdx.x];
}
__global__ void array_of_unknown_length(const float* a, float* b, int count) {
  float kept[16];
  for (int k = 0; k < count; k++) kept[k] = a[k * 32 + threadIdx.x];
  float sum = 0;
  for (int k = 0; k < count; k++) sum = sum * 2 + kept[count - 1 - k];
  b[threadIdx.x] = sum;
}

// Accesses that a loop does not change.
__global__ void invariant_member(const Item* items, float* b, int count) {
  float total = 0;
  for (int k = 0; k < count; k++) total += items[k].mass * items[threadIdx.x].mass;
  b[threadIdx.x] = total;
}
__global__ void invariant_with_remainder(const float* a, float* b, int count) {
  float total = 0;
  for (int k = 0; k < count; k++) total += a[k] * a[threadIdx.x + 100];
  b[threadIdx.x] = total;
}
__global__ void invariant_no_trips(const float* a, float* b, int count) {
  float total = 0;
  for (int k = 0; k < count; k++) total += a[k] * a[threadIdx.x + 100];
  b[threadIdx.x] = total;
}
__global__ void invariant_past_store(const float* a, float* b, int count) {
  for (int k = 0; k < count; k++) b[k * 32 + threadIdx.x] = a[threadIdx.x];
}
__global__ void invariant_restrict(const float* __restrict__ a, float* __restrict__ b, int count) {
  for (int k = 0; k < count; k++) b[k * 32 + threadIdx.x] = a[threadIdx.x];
}
__global__ void invariant_of_two_loops(const float* a, float* b, int count) {
  float total = 0;
  for (int j = 0; j < count; j++)
    for (int k = 0; k < count; k++) total += a[k] * a[j + 500] * a[threadIdx.x + 100];
  b[threadIdx.x] = total;
}
__global__ void invariant_bound(const int* index, const float* a, float* b) {
  float total = 0;
  for (int k = 0; k < index[12]; k++) total += a[k * 32 + threadIdx.x];
  b[threadIdx.x] = total;
}
__global__ void accumulate_in_memory(const float* a, float* b, int count) {
  for (int k = 0; k < count; k++) b[threadIdx.x] += a[k * 32 + threadIdx.x];
}
__global__ void accumulate_restrict(const float* __restrict__ a, float* __restrict__ b, int count) {
  for (int k = 0; k < count; k++) b[threadIdx.x] += a[k * 32 + threadIdx.x];
}
__global__ void accumulate_from_zero(const float* a, float* b, int count) {
  b[threadIdx.x] = 0;
  for (int k = 0; k < count; k++) b[threadIdx.x] += a[k * 32 + threadIdx.x];
}
__global__ void accumulate_in_shared(const float* a, float* b, int count) {
  __shared__ float s[32];
  s[threadIdx.x] = 0;
  for (int k = 0; k < count; k++) s[threadIdx.x] += a[k * 32 + threadIdx.x];
  __syncthreads();
  b[threadIdx.x] = s[31 - threadIdx.x];
}
__global__ void invariant_past_barrier(const float* a, float* b, int count) {
  float total = 0;
  for (int k = 0; k < count; k++) {
    total += a[threadIdx.x];
    __syncthreads();
  }
  b[threadIdx.x] = total;
}

// Neighbours that become one wide access, and wide accesses that shrink.
__global__ void shared_strip(float* b) {
  __shared__ float row[128];
  for (int j = 0; j < 4; j++) row[threadIdx.x + 32 * j] = b[threadIdx.x + 32 * j];
  __syncthreads();
  float part[8];
  for (int j = 0; j < 8; j++) part[j] = row[threadIdx.x % 16 * 8 + j];
  float product = 1;
  for (int j = 0; j < 8; j++) product *= part[j];
  b[threadIdx.x] = product;
}
__global__ void shared_strip_of_unknown_pitch(float* b, int pitch) {
  __shared__ float row[256];
  row[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  float product = 1;
  for (int j = 0; j < 8; j++) product *= row[threadIdx.x * pitch + j];
  b[threadIdx.x] = product;
}
__global__ void shared_pairs(float* b) {
  __shared__ float row[64];
  row[2 * threadIdx.x] = b[threadIdx.x];
  row[2 * threadIdx.x + 1] = b[threadIdx.x + 32];
  __syncthreads();
  b[threadIdx.x] = row[62 - 2 * threadIdx.x] * row[63 - 2 * threadIdx.x];
}
__global__ void shared_three_of_four(float* b) {
  __shared__ float row[128];
  row[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  b[threadIdx.x] = row[4 * threadIdx.x] * row[4 * threadIdx.x + 1] * row[4 * threadIdx.x + 2];
}
__global__ void shared_ends_of_four(float* b) {
  __shared__ float row[128];
  row[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  b[threadIdx.x] = row[4 * threadIdx.x] * row[4 * threadIdx.x + 3];
}
__global__ void shared_doubles(double* d) {
  __shared__ double row[64];
  row[threadIdx.x] = d[threadIdx.x];
  __syncthreads();
  d[threadIdx.x] = row[2 * threadIdx.x] * row[2 * threadIdx.x + 1];
}
__global__ void shared_bytes(float* b) {
  __shared__ unsigned char row[128];
  row[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  int sum = 0;
  for (int j = 0; j < 4; j++) sum += row[4 * threadIdx.x + j];
  b[threadIdx.x] = sum;
}
__global__ void shared_dynamic(float* b) {
  extern __shared__ float rest[];
  rest[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  float product = 1;
  for (int j = 0; j < 4; j++) product *= rest[4 * threadIdx.x + j];
  b[threadIdx.x] = product;
}
__global__ void shared_counted_loop(float* b, int count) {
  __shared__ float row[256];
  row[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  float product = 1;
  for (int j = 0; j < count; j++) product *= row[j];
  b[threadIdx.x] = product;
}
__global__ void shared_long_loop(float* b) {
  __shared__ float row[1024];
  row[threadIdx.x] = b[threadIdx.x];
  __syncthreads();
  float product = 1;
  for (int j = 0; j < 1024; j++) product *= row[j];
  b[threadIdx.x] = product;
}
template <int kPad>
__device__ void tiled(const float* a, const float* c, float* b, int n) {
  __shared__ float left[16][16 + kPad], right[16][16 + kPad];
  const int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    left[y][x] = a[(blockIdx.y * 16 + y) * n + tile + x];
    right[y][x] = c[(tile + y) * n + blockIdx.x * 16 + x];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  b[(blockIdx.y * 16 + y) * n + blockIdx.x * 16 + x] = sum;
}
__global__ void tiled_product(const float* a, const float* c, float* b, int n) { tiled<0>(a, c, b, n); }
__global__ void padded_product(const float* a, const float* c, float* b, int n) { tiled<1>(a, c, b, n); }
__global__ void global_neighbours(const float* a, float* b) {
  const int t = threadIdx.x * 4;
  b[threadIdx.x] = a[t] * a[t + 1] * a[t + 2] * a[t + 3];
}
__global__ void plain_members(const Plain* p, float* b) {
  const int t = threadIdx.x;
  b[t] = p[t].x * p[t].y * p[t].z * p[t].w;
}
__global__ void aligned_members(const Aligned* p, float* b) {
  const int t = threadIdx.x;
  b[t] = p[t].x * p[t].y * p[t].z * p[t].w;
}
__global__ void two_components(const float4* v, float* b) { b[threadIdx.x] = v[threadIdx.x].z * v[threadIdx.x].w; }
__global__ void three_components(const float4* v, float* b) {
  const int t = threadIdx.x;
  b[t] = v[t].x * v[t].y * v[t].z;
}
__global__ void far_components(const float4* v, float* b) { b[threadIdx.x] = v[threadIdx.x].x * v[threadIdx.x].z; }
__global__ void one_of_a_copy(const float4* v, float* b) {
  const float4 copy = v[threadIdx.x];
  b[threadIdx.x] = copy.y;
}
__global__ void part_of_a_structure(const Plain* p, float* b) {
  const Plain copy = p[threadIdx.x];
  b[threadIdx.x] = copy.y * copy.w;
}
__global__ void component_stores(float4* v) {
  const int t = threadIdx.x;
  v[t].x = t;
  v[t].y = 1;
  v[t].z = 2;
  v[t].w = 3;
}
__global__ void three_component_updates(float4* v) {
  const int t = threadIdx.x;
  v[t].x += 1;
  v[t].y += 2;
  v[t].z += 3;
}

// Atomics of a whole warp on one address.
__global__ void count_all(int* counts) { atomicAdd(counts, 1); }
__global__ void count_some(int* counts) {
  if (threadIdx.x < 20) atomicAdd(&counts[blockIdx.x], 1);
}
__global__ void sum_integers(const int* index, int* counts) { atomicAdd(counts, index[threadIdx.x]); }
__global__ void sum_floats(const float* a, float* b) { atomicAdd(b, a[threadIdx.x]); }
__global__ void count_in_float(float* b) { atomicAdd(b, 1.0f); }
__global__ void largest_integer(const int* index, int* counts) { atomicMax(counts, index[threadIdx.x]); }
__global__ void take_ticket(int* counts) { counts[1 + threadIdx.x] = atomicAdd(counts, 1); }
__global__ void take_room(int* counts) { counts[1 + threadIdx.x] = atomicAdd(counts, threadIdx.x); }
__global__ void count_wide(unsigned long long* wide) { atomicAdd(wide, 1ULL); }
__global__ void sum_wide(unsigned long long* wide) { atomicAdd(wide, threadIdx.x); }
__global__ void count_round(unsigned* round) { atomicInc(round, 1000U); }
__global__ void count_by_warp(int* counts) { atomicAdd(&counts[threadIdx.x / 32], 1); }
__global__ void count_in_loop(int* counts, int count) {
  for (int k = 0; k < count; k++) atomicAdd(&counts[k], 1);
}
__global__ void count_in_shared(int* counts) {
  __shared__ int total;
  atomicAdd(&total, 1);
  __syncthreads();
  counts[threadIdx.x] = total;
}

// A fence for the whole device empties L1, and one for the block does not.
__global__ void reread_after_fence(const float* a, float* b) {
  b[threadIdx.x] = a[threadIdx.x];
  __threadfence();
  b[threadIdx.x + 32] = a[threadIdx.x];
}
__global__ void reread_after_block_fence(const float* a, float* b) {
  b[threadIdx.x] = a[threadIdx.x];
  __threadfence_block();
  b[threadIdx.x + 32] = a[threadIdx.x];
}

// Loops whose time depends on how many loads overlap.
__global__ void sum_across(const float* a, float* b, int pitch, int count) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < count; k++) sum += a[me * pitch + k];
  b[me] = sum;
}
__global__ void sum_down(const float* a, float* b, int pitch, int count) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < count; k++) sum += a[k * pitch + me];
  b[me] = sum;
}
__global__ void sum_down_guarded(const float* a, float* b, int pitch, int count) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < count; k++)
    if ((k ^ me) % 64 != 5) sum += a[k * pitch + me];
  b[me] = sum;
}
__global__ void sum_down_constant(const float* a, float* b) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < 256; k++) sum += a[k * 4096 + me];
  b[me] = sum;
}
__global__ void sum_down_rolled(const float* a, float* b, int pitch, int count) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < count; k++) sum += a[k * pitch + me];
  b[me] = sum;
}
__global__ void largest_down(const float* a, float* b, int pitch, int count) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  float best = 0;
  for (int k = 0; k < count; k++)
    if (a[k * pitch + me] > best) best = a[k * pitch + me];
  b[me] = best;
}
__global__ void sum_by_grid_stride(const float* a, float* b, int count) {
  float sum = 0;
  for (int k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x) sum += a[k];
  b[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
__global__ void copy_by_grid_stride(const float* a, float* b, int count) {
  for (int k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x) b[k] = a[k];
}
__global__ void copy_down_restrict(const float* __restrict__ a, float* __restrict__ b, int pitch, int count) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < count; k++) b[k * pitch + me] = a[k * pitch + me];
}
__global__ void sum_by_pointer(const float* a, float* b, int pitch, int count) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  const float* p = a + me;
  float sum = 0;
  while (count-- > 0) {
    sum += *p;
    p += pitch;
  }
  b[me] = sum;
}
__global__ void naive_product(const float* a, const float* c, float* b, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * c[k * n + x];
  b[y * n + x] = sum;
}
__global__ void sparse_rows(const int* index, const float* a, const float* c, float* b) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = index[row] * 32; k < index[row + 1] * 32; k++) sum += a[k] * c[index[k]];
  b[row] = sum;
}
