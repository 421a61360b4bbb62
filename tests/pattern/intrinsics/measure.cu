// Prints what a GPU makes of CUDA's integer functions: a call, its size, whether it is signed, and its value in 32
// threads.
//   nvcc -arch=sm_90 measure.cu -o measure && ./measure > h100.txt
#include <cstdio>

#include "inputs.h"

#pragma nv_diag_suppress 186  // an unsigned value is never below zero

#define SHOW(...)                                                                   \
  printf(#__VA_ARGS__ ";%d;%d", (int)sizeof(__VA_ARGS__), 0 * (__VA_ARGS__)-1 < 0); \
  for (int t = first; t < 32; ++t) {                                                \
    DECLARE_INPUTS(t)                                                               \
    printf(";%lld", (long long)(__VA_ARGS__));                                      \
  }                                                                                 \
  printf("\n")

__global__ void show(int first) {
  DECLARE_INPUTS(first)
  SHOW(min(x, y));
  SHOW(min(x, (unsigned)y));
  SHOW(max(X, Y));
  SHOW(max((unsigned long long)X, Y));
  SHOW(min((char)x, (short)y));
  SHOW(abs(y >> 1));
  SHOW(abs(Y >> 1));
  SHOW(labs(Y >> 1));
  SHOW(llabs(Y >> 1));
  SHOW(umin(x, y));
  SHOW(umax(x, y));
  SHOW(llmin(X, Y));
  SHOW(llmax(x, Y));
  SHOW(ullmin(X, y));
  SHOW(ullmax(X, Y));
  SHOW(__popc(X));
  SHOW(__popcll(x));
  SHOW(__clz(x));
  SHOW(__clzll(X));
  SHOW(__ffs(x));
  SHOW(__ffsll(X << 20));
  SHOW(__brev(x));
  SHOW(__brevll(X));
  SHOW(__mul24(x, y));
  SHOW(__umul24(x, y));
  SHOW(__mulhi(x, y));
  SHOW(__umulhi(x, y));
  SHOW(__mul64hi(X, Y));
  SHOW(__umul64hi(X, Y));
  SHOW(__hadd(x, y));
  SHOW(__rhadd(x, y));
  SHOW(__uhadd(x, y));
  SHOW(__urhadd(x, y));
  SHOW(__sad(x, y, z));
  SHOW(__usad(x, y, z));
  SHOW(__funnelshift_l(x, y, z));
  SHOW(__funnelshift_lc(x, y, z));
  SHOW(__funnelshift_r(x, y, z));
  SHOW(__funnelshift_rc(x, y, z));
  SHOW(__byte_perm(x, y, z * 0x1235 & 0x7777));
  SHOW(__byte_perm(x, y, z * 0x1235));
}

int main() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  std::printf("%s\n", device.name);
  show<<<1, 1>>>(0);
  return cudaDeviceSynchronize();
}
