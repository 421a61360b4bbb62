// A program to capture. Its first argument chooses what it does; each case has request counts known in advance.
#include <cuda_pipeline.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

constexpr int kBlocks = 8;
constexpr int kThreads = 128;
constexpr int kCount = kBlocks * kThreads;

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void scale(float* data, int stride) { data[thread_number() * stride] *= 2; }

__global__ void fill(float* data) { data[thread_number()] = 1; }

__global__ void mixed(const float4* in, float* out, int* counts, int pick) {
  extern __shared__ float4 staged[];
  __shared__ float partial[kThreads];
  __pipeline_memcpy_async(&staged[threadIdx.x], &in[thread_number()], sizeof(float4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  float spilled[16];
  for (int i = 0; i < 16; ++i) spilled[i] = staged[threadIdx.x].x + i;
  partial[threadIdx.x] = spilled[(pick + threadIdx.x) % 16];
  __syncthreads();
  if (threadIdx.x % 2 == 1) return;
  atomicAdd(&counts[threadIdx.x * threadIdx.x % 64], 1);
  __threadfence();
  out[thread_number()] = partial[kThreads - 1 - threadIdx.x] + __ldcg(&out[kCount + thread_number()]);
}

// A prefetch, a bulk copy each way where the GPU has them, and a matrix load.
__global__ void special(float* data) {
  __shared__ alignas(128) float tile[kThreads * 4];
  asm volatile("prefetch.global.L2 [%0];" ::"l"(data + thread_number()));
  const unsigned offset = __cvta_generic_to_shared(tile);
#if __CUDA_ARCH__ >= 900
  __shared__ unsigned long long arrived;
  if (threadIdx.x == 0) {
    const unsigned barrier = __cvta_generic_to_shared(&arrived);
    asm volatile(
        "{ .reg .pred done; mbarrier.init.shared.b64 [%2], 1; fence.proxy.async;"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%2], 2048;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 2048, [%2];"
        "again: mbarrier.try_wait.parity.shared.b64 done, [%2], 0; @!done bra again;"
        "cp.async.bulk.global.shared::cta.bulk_group [%1 + 65536], [%0], 1024;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; }" ::"r"(offset),
        "l"(data), "r"(barrier));
  }
#endif
  __syncthreads();
  unsigned low, high;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(low), "=r"(high)
               : "r"(offset + threadIdx.x * 16));
  data[kCount + thread_number()] = low + high;
}

// One generic store, in which the lanes of `shared_lanes` write shared memory and the others global.
__global__ void generic(float* data, unsigned shared_lanes) {
  __shared__ float tile[32];
  float* target = (shared_lanes >> threadIdx.x & 1) != 0 ? tile : data;
  asm volatile("" : "+l"(target));
  asm volatile("st.f32 [%0], 0f00000000;" ::"l"(target + threadIdx.x) : "memory");
}

// More live values than two full blocks an SM leave registers for.
__global__ void __launch_bounds__(1024, 2) spill(float* data) {
  constexpr int kValues = 48;
  float values[kValues];
#pragma unroll
  for (int i = 0; i < kValues; ++i) values[i] = __ldcv(&data[i * kCount + thread_number()]);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kValues; ++i) data[i * kCount + thread_number()] = values[kValues - 1 - i];
}

__global__ void sweep(const float* data, float* out, int steps) {
  float sum = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) sum += data[(thread_number() + step * 4096) % (1 << 22)];
  if (sum < 0) *out = sum;
}

__global__ void sample(cudaTextureObject_t texture, float* out) {
  out[thread_number()] = tex1Dfetch<float>(texture, thread_number());
}

void run_graph(float* data) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fill<<<kBlocks, kThreads, 0, stream>>>(data);
  scale<<<kBlocks, kThreads, 0, stream>>>(data, 2);
  cudaGraph_t graph;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t instance;
  cudaGraphInstantiateWithFlags(&instance, graph, 0);
  for (int i = 0; i < 3; ++i) cudaGraphLaunch(instance, stream);
}

void run_threads(float* data) {
  std::thread threads[4];
  for (std::thread& thread : threads) {
    thread = std::thread([data] {
      cudaStream_t stream;
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      for (int i = 0; i < 10; ++i) fill<<<kBlocks, kThreads, 0, stream>>>(data);
      cudaStreamDestroy(stream);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void run_texture(float* data) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {data, cudaCreateChannelDesc<float>(), kCount * sizeof(float)};
  const cudaTextureDesc filtering{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &filtering, nullptr);
  sample<<<kBlocks, kThreads>>>(texture, data + kCount);
}

// Each step is 8,192 requests. Prints the time of each launch.
void run_sweeps(float* data, int steps) {
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  for (int i = 0; i < 2; ++i) {
    fill<<<kBlocks, kThreads>>>(data);
    cudaEventRecord(start);
    sweep<<<1024, 256>>>(data, data, i == 0 ? 1 : steps);
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);
    std::printf("sweep took %.3f ms\n", milliseconds);
  }
}

// One launch in host memory, then three with an access-policy window: the stream's, the launch's own and a node's.
void run_elsewhere(float* data) {
  float* host = nullptr;
  cudaHostAlloc(&host, kCount * sizeof(float), cudaHostAllocMapped);
  fill<<<kBlocks, kThreads>>>(host);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaLaunchAttribute window{cudaLaunchAttributeAccessPolicyWindow};
  window.val.accessPolicyWindow = {data, 1 << 20, 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  const cudaLaunchConfig_t config{kBlocks, kThreads, 0, stream, &window, 1};
  cudaLaunchKernelEx(&config, fill, data);
  cudaStreamSetAttribute(stream, window.id, &window.val);
  fill<<<kBlocks, kThreads, 0, stream>>>(data);
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fill<<<kBlocks, kThreads, 0, stream>>>(data);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph, 0);
  cudaGraphLaunch(runnable, nullptr);
  fill<<<kBlocks, kThreads>>>(data);
}

// Three rows of 256 bytes, 1,024 apart: set as bytes, set as words, copied, and copied in two slices.
void run_rows(float* data) {
  static char host[6 * 256];
  cudaMemset2D(data, 1024, 0, 256, 3);
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t runnable;
  const cudaMemsetParams words{data, 1024, 0, 4, 64, 3};
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &words);
  cudaGraphInstantiate(&runnable, graph, 0);
  cudaGraphLaunch(runnable, nullptr);
  cudaMemcpy2D(data, 1024, host, 256, 256, 3, cudaMemcpyHostToDevice);
  cudaMemcpy3DParms box{};
  box.srcPtr = make_cudaPitchedPtr(host, 256, 256, 3);
  box.dstPtr = make_cudaPitchedPtr(data, 1024, 256, 5);
  box.extent = {256, 3, 2};
  box.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&box);
  fill<<<kBlocks, kThreads>>>(data);
}

int main(int argc, char** argv) {
  const std::string what = argc > 1 ? argv[1] : "";
  float* data = nullptr;
  cudaMalloc(&data, 16 << 20);
  cudaMemset(data, 0, 16 << 20);
  const float host[4] = {1, 2, 3, 4};
  cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);

  if (what == "strides") {
    for (const int stride : {1, 2, 4, 8}) {
      fill<<<kBlocks, kThreads>>>(data);
      scale<<<kBlocks, kThreads>>>(data, stride);
    }
  } else if (what == "mixed") {
    cudaFuncSetAttribute(mixed, cudaFuncAttributePreferredSharedMemoryCarveout, 50);
    mixed<<<kBlocks, kThreads, kThreads * sizeof(float4)>>>(reinterpret_cast<float4*>(data), data + (1 << 20),
                                                            reinterpret_cast<int*>(data + (2 << 20)), argc);
  } else if (what == "special") {
    special<<<kBlocks, kThreads>>>(data);
  } else if (what == "generic") {
    for (const unsigned shared_lanes : {0U, ~0U, 0xF0U}) generic<<<1, 32>>>(data, shared_lanes);
  } else if (what == "spill") {
    spill<<<kBlocks, kThreads>>>(data);
  } else if (what == "graph") {
    run_graph(data);
  } else if (what == "threads") {
    run_threads(data);
  } else if (what == "texture") {
    run_texture(data);
  } else if (what == "elsewhere") {
    run_elsewhere(data);
  } else if (what == "rows") {
    run_rows(data);
  } else if (what == "sweep") {
    run_sweeps(data, std::atoi(argv[2]));
  } else if (what == "fault") {
    fill<<<kBlocks, kThreads>>>(data);
    scale<<<kBlocks, kThreads>>>(nullptr, 1);
  } else if (what == "abort") {
    fill<<<kBlocks, kThreads>>>(data);
    std::abort();
  }
  const cudaError_t status = cudaDeviceSynchronize();
  std::printf("%s\n", cudaGetErrorName(status));
  cudaFree(data);
  return status == cudaSuccess ? 0 : 3;
}
