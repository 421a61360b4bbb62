// Does the constant cache need a level of its own?
//
// footprint  One warp chases indices through `bytes` of constant memory, `stride` apart.
//            - If a constant costs what any instruction does, the time is flat and a few cycles.
//            - With levels, it steps at each one's size. Past a step, strides below the line cost less in proportion.
// addresses  The lanes of a warp read `distinct` addresses that all hit. One warp gives the latency, and 16 the rate.
//            - If each address is replayed, the cost grows with `distinct` at any stride.
//            - If each line is, it grows at a stride of 64 bytes and hardly at 4.
// scattered  Sixteen warps read 32 places each in `bytes`. If misses overlap, the cost does not grow past the cache's
// size. parameter, constant, code
//            The time of each piece at its first and second touch within a launch, with `bytes` as its offset.
//            - If the launch brings them along, the two touches cost the same.
//            - If they come on demand, the first costs a miss for each line, or for every few if they are fetched
//            ahead.
//            - If the caches outlive a launch, `again` costs what a second touch does. If only L2 does, `again` costs
//            an
//              L2 hit, and `after cleaning` a read of DRAM.
#include "probe.cuh"

constexpr int kTableWords = 64 * kKiB / 4, kPieces = 48, kPieceWords = 16, kInstructionsAPiece = 32;
constexpr int kInstructionsToTime = 4, kInstructionBytes = 16;

__constant__ uint32_t constants[kTableWords];

__device__ uint32_t constant_at(uint32_t offset) {
  return *reinterpret_cast<const uint32_t*>(reinterpret_cast<const char*>(constants) + offset);
}

// The first pass fills the caches. Four chains keep the unit busy where the rate is wanted.
template <int Chains>
__global__ void chase(int distinct, int stride, int steps, uint32_t* cycles) {
  uint32_t at[Chains];
  for (int c = 0; c < Chains; ++c) at[c] = (threadIdx.x + c) % distinct * stride;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    __syncthreads();
    const uint32_t before = cycle();
#pragma unroll 16
    for (int step = 0; step < steps; ++step)
      for (uint32_t& offset : at) offset = constant_at(offset);
    for (const uint32_t offset : at) keep(offset);
    __syncthreads();
    *cycles = cycle() - before;
  }
}

struct Parameters {
  uint32_t words[kPieces * kPieceWords];
};

struct Touches {
  uint32_t cycles[2][kPieces];
};

template <bool OfParameters>
__global__ void touch_data(Touches* touches, const __grid_constant__ Parameters parameters) {
  __shared__ Touches seen;
  // The index varies by thread and depends on the last word, so that the loads stay where they are timed.
  uint32_t word = threadIdx.x;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
#pragma unroll 1
    for (int piece = 0; piece < kPieces; ++piece) {
      const uint32_t index = piece * kPieceWords + (word >> 31), before = cycle_after(index);
      word = OfParameters ? parameters.words[index] : constants[index];
      seen.cycles[pass][piece] = cycle_after(word) - before;
    }
  }
  *touches = seen;
}

__global__ void touch_code(Touches* touches, uint32_t seed) {
  __shared__ Touches seen;
  uint32_t x = seed + threadIdx.x, y = x + 1;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    uint32_t before = cycle_after(x);
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
#pragma unroll
      for (int i = 0; i < (kInstructionsAPiece - kInstructionsToTime) / 2; ++i) y = y * x + 1, x = x * y + 2;
      const uint32_t now = cycle_after(x);
      seen.cycles[pass][piece] = now - before;
      before = now;
    }
  }
  *touches = seen;
}

template <typename Next>
void fill_constants(Next next_of) {
  std::vector<uint32_t> words(kTableWords);
  for (int word = 0; word < kTableWords; ++word) words[word] = next_of(4 * word);
  check(cudaMemcpyToSymbol(constants, words.data(), sizeof constants));
}

int main(int argc, char** argv) {
  start_probe(argc, argv);
  const Table table("experiment,launch,bytes,stride,distinct,warps,cycles,second_cycles");
  uint32_t* cycles = device_zeros<uint32_t>(1);
  Touches* touches = device_zeros<Touches>(1);
  const Ballast ballast;

  const auto time_touches = [&](const char* experiment, int piece_bytes, auto launch) {
    for (const std::string when : {"first", "again", "after cleaning"}) {
      if (when == "after cleaning") ballast.clean_l2();
      launch();
      const Touches seen = to_host(touches, 1)[0];
      for (int piece = 0; piece < kPieces; ++piece)
        table.row(experiment, when, piece * piece_bytes, piece_bytes, 1, 1, seen.cycles[0][piece],
                  seen.cycles[1][piece]);
    }
  };
  time_touches("parameter", 4 * kPieceWords, [&] { touch_data<true><<<1, 1>>>(touches, {}); });
  time_touches("constant", 4 * kPieceWords, [&] { touch_data<false><<<1, 1>>>(touches, {}); });
  time_touches("code", kInstructionBytes * kInstructionsAPiece, [&] { touch_code<<<1, 1>>>(touches, 2); });

  const int steps = sized(4096, 16);
  for (const int stride : sweep({16, 32, 64, 128, 256})) {
    for (const int bytes : sweep({512, 1024, 1536, 2048, 2560, 3072, 4096, 8192, 16384, 32768, 49152, 65536})) {
      fill_constants([&](int offset) { return (offset + stride) % bytes; });
      chase<1><<<1, kLanes>>>(1, stride, steps, cycles);
      table.row("footprint", "", bytes, stride, 1, 1, 1.0 * to_host(cycles, 1)[0] / steps, "");
    }
  }

  // Each lane walks its own way through the table.
  for (const int bytes : sweep({1024, 2048, 4096, 8192, 16384, 65536})) {
    fill_constants([&](int offset) { return (offset / 4 * 1229 + 351) * 4 % bytes; });
    chase<4><<<1, 16 * kLanes>>>(kLanes, 28, steps / 16, cycles);
    table.row("scattered", "", bytes, 28, kLanes, 16, 1.0 * to_host(cycles, 1)[0] / (steps * 4), "");
  }

  fill_constants([](int offset) { return offset; });
  for (const int stride : {4, 64}) {
    for (const int distinct : sweep({1, 2, 4, 8, 16, 24, 32})) {
      chase<1><<<1, kLanes>>>(distinct, stride, steps, cycles);
      table.row("addresses", "", distinct * stride, stride, distinct, 1, 1.0 * to_host(cycles, 1)[0] / steps, "");
      chase<4><<<1, 16 * kLanes>>>(distinct, stride, steps, cycles);
      table.row("addresses", "", distinct * stride, stride, distinct, 16,
                1.0 * to_host(cycles, 1)[0] / (steps * 4 * 16), "");
    }
  }
}
