// Random programs, run both by the interpreter and by a plain evaluator that takes one thread at a time. They cover
// folding, hoisting, unrolling, register reuse, masks and the affine and vector paths together.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "tests/pattern/streams.h"

namespace warpline::test {
namespace {

struct Thread {
  std::int32_t x = 0;
  std::int32_t y = 0;
  std::array<std::int32_t, 8> variables{};  // v0 to v3, then the counters of the open loops
  std::vector<std::int64_t> stored;
  std::array<bool, 8> is_written{};  // the thread's own cells of an array
};

enum class Flow { Next, Break, Continue, Return };

template <typename Result>
struct Piece {
  std::string text;
  std::function<Result(Thread&)> run;
};
using Term = Piece<std::int32_t>;
using Action = Piece<Flow>;

struct Form {
  const char* text;
  std::int64_t (*value)(std::int64_t a, std::int64_t b);  // of two ints, and then cut to an int
};

constexpr std::int64_t as_unsigned(std::int64_t a) { return static_cast<std::uint32_t>(a); }
using Long = std::int64_t;

constexpr std::array<Form, 22> kForms = {{
    {"({} + {})", [](Long a, Long b) { return a + b; }},
    {"({} - {})", [](Long a, Long b) { return a - b; }},
    {"({} * {})", [](Long a, Long b) { return a * b; }},
    {"({0} * 4 + {1})", [](Long a, Long b) { return a * 4 + b; }},
    {"({1} ? {0} / {1} : 7)", [](Long a, Long b) { return b != 0 ? a / b : 7; }},
    {"({1} ? {0} % {1} : 7)", [](Long a, Long b) { return b != 0 ? a % b : 7; }},
    {"({} / 16 + {} % 32)", [](Long a, Long b) { return a / 16 + b % 32; }},
    {"(int)((unsigned){} / 64 + (unsigned){} % 100)",
     [](Long a, Long b) { return as_unsigned(a) / 64 + as_unsigned(b) % 100; }},
    {"({} >> ({} & 31))", [](Long a, Long b) { return a >> (b & 31); }},
    {"(int)((unsigned){} >> ({} & 7))", [](Long a, Long b) { return as_unsigned(a) >> (b & 7); }},
    {"({} << ({} & 31))", [](Long a, Long b) { return a << (b & 31); }},
    {"({} & {})", [](Long a, Long b) { return a & b; }},
    {"({} ^ {})", [](Long a, Long b) { return a ^ b; }},
    {"min({}, {})", [](Long a, Long b) { return std::min(a, b); }},
    {"max({}, {})", [](Long a, Long b) { return std::max(a, b); }},
    {"({} < {})", [](Long a, Long b) -> Long { return a < b; }},
    {"({} >= {})", [](Long a, Long b) -> Long { return a >= b; }},
    {"({} != {})", [](Long a, Long b) -> Long { return a != b; }},
    {"((unsigned){} > {})", [](Long a, Long b) -> Long { return as_unsigned(a) > as_unsigned(b); }},
    {"({} && !{})", [](Long a, Long b) -> Long { return a != 0 && b == 0; }},
    {"(int)((long){} * {} >> 20)", [](Long a, Long b) { return a * b >> 20; }},
    {"(int)(((size_t)(unsigned){} + (short){} + 40000) / 3)",
     [](Long a, Long b) { return (as_unsigned(a) + static_cast<short>(b) + 40000) / 3; }},
}};

class Generator {
 public:
  Generator(unsigned seed, bool is_pasted) : random_(seed), is_pasted_(is_pasted) {}

  Action block(int depth) {
    std::vector<Action> actions;
    std::string text = "{\n";
    for (unsigned count = 2 + pick(3); count > 0; --count) text += actions.emplace_back(action(depth)).text + "\n";
    return {text + "}", [actions](Thread& thread) {
              Flow flow = Flow::Next;
              for (std::size_t i = 0; i < actions.size() && flow == Flow::Next; ++i) flow = actions[i].run(thread);
              return flow;
            }};
  }

 private:
  unsigned pick(std::size_t count) { return random_() % count; }

  Term term(int depth) {
    constexpr std::array kNumbers = {0, 1, 2, 3, 7, 8, 31, 64, 1000, -1, -5, 2147483640, -2147483640};
    if (depth > 0 && pick(4) != 0) {
      const Form form = kForms[pick(2) == 0 ? pick(4) : pick(kForms.size())];
      const Term a = term(depth - 1);
      const Term b = term(depth - 1);
      return {fmt::format(fmt::runtime(form.text), a.text, b.text),
              [=](Thread& thread) { return static_cast<std::int32_t>(form.value(a.run(thread), b.run(thread))); }};
    }
    const int number = kNumbers[pick(kNumbers.size())];
    const unsigned variable = pick(4 + loops_);
    switch (pick(6)) {
      case 0:
        return {"x", [](Thread& thread) { return thread.x; }};
      case 1:
        return {"y", [](Thread& thread) { return thread.y; }};
      case 2:
      case 3:
        return {fmt::format("({})", number), [=](Thread&) { return number; }};
      default:
        return {fmt::format("v{}", variable), [=](Thread& thread) { return thread.variables[variable]; }};
    }
  }

  // Loops that a compiler can count, or count only when they start.
  Action counted_loop(int depth) {
    const std::size_t form = pick(4);
    const int step = 1 + static_cast<int>(pick(2));
    const auto bound = [=](const Thread& thread) { return std::array{3, 21, thread.x % 7, thread.y}[form]; };
    const unsigned counter = 4 + loops_++;
    const Action body = pick(2) == 0 ? block(depth - 1) : action(0);
    --loops_;
    return {fmt::format("for (int v{0} = 0; v{0} < {1}; v{0} += {2}) {{ {3} }}", counter,
                        std::array{"3", "n", "x % 7", "y"}[form], step, body.text),
            [=](Thread& thread) {
              for (std::int32_t& k = thread.variables[counter] = 0; k < bound(thread); k += step) {
                const Flow flow = body.run(thread);
                if (flow == Flow::Break) break;
                if (flow == Flow::Return) return flow;
              }
              return Flow::Next;
            }};
  }

  // Sets one of the thread's cells from another.
  Action move() {
    const auto index = [&]() -> Term {
      const int fixed = static_cast<int>(pick(8));
      if (pick(3) != 0) return {std::to_string(fixed), [=](Thread&) { return fixed; }};
      const Term any = term(0);
      return {any.text + " & 7", [=](Thread& thread) { return any.run(thread) & 7; }};
    };
    const Term to = index();
    const Term from = index();
    return {fmt::format("cells[{}] = cells[{}] + 1;", to.text, from.text), [=](Thread& thread) {
              thread.is_written[to.run(thread)] = true;
              return Flow::Next;
            }};
  }

  Action loop(int depth) {
    if (is_pasted_ && pick(3) != 0) return counted_loop(depth);
    constexpr std::array kPragmas = {"", "", "#pragma unroll 2\n", "#pragma unroll\n"};
    const Term first = term(1);
    const unsigned counter = 4 + loops_++;
    const Action body = block(depth - 1);
    --loops_;
    return {fmt::format("{0}for (int v{1} = {2} & 3; v{1} < 4; v{1}++) {3}", kPragmas[pick(4)], counter, first.text,
                        body.text),
            [=](Thread& thread) {
              for (thread.variables[counter] = first.run(thread) & 3; thread.variables[counter] < 4;
                   ++thread.variables[counter]) {
                const Flow flow = body.run(thread);
                if (flow == Flow::Break) break;
                if (flow == Flow::Return) return flow;
              }
              return Flow::Next;
            }};
  }

  Action action(int depth) {
    if (is_pasted_ && pick(3) == 0) return move();
    const Term value = term(2);
    const unsigned choice = pick(depth > 0 ? 10 : 7);
    if (choice < 3) {
      const unsigned variable = pick(4);
      return {fmt::format("v{} = {};", variable, value.text), [=](Thread& thread) {
                thread.variables[variable] = value.run(thread);
                return Flow::Next;
              }};
    }
    if (choice < 6) {
      return {fmt::format("middle[{}] = 0;", value.text), [=](Thread& thread) {
                thread.stored.push_back(value.run(thread));
                return Flow::Next;
              }};
    }
    if (choice == 6) {
      const unsigned jump = loops_ > 0 ? pick(5) % 3 : 2;
      return {fmt::format("if ({} % 5 == 1) {};", value.text, std::array{"break", "continue", "return"}[jump]),
              [=](Thread& thread) { return value.run(thread) % 5 == 1 ? static_cast<Flow>(jump + 1) : Flow::Next; }};
    }
    if (choice > 7) return loop(depth);
    const Action taken = block(depth - 1);
    const Action other = block(depth - 1);
    return {fmt::format("if ({} & 2) {} else {}", value.text, taken.text, other.text),
            [=](Thread& thread) { return (value.run(thread) & 2) != 0 ? taken.run(thread) : other.run(thread); }};
  }

  std::mt19937 random_;
  bool is_pasted_;
  unsigned loops_ = 0;
};

TEST(RandomPrograms, StoreWhereAThreadByThreadEvaluationDoes) {
  constexpr std::array<Dim3, 4> kBlocks = {{{64, 1, 1}, {8, 8, 1}, {1, 40, 1}, {7, 6, 1}}};
  for (unsigned seed = 0; seed < 120; ++seed) {
    const Dim3 block = kBlocks[seed % kBlocks.size()];
    const std::uint32_t warp_size = seed % 3 == 0 ? 64 : 32;
    const Action program = Generator(seed, false).block(2);
    const std::string text = fmt::format(
        "char out[1L << 32]; kernel k<<<1, dim3({}, {})>>> {{ char* middle = out + (1L << 31);\n"
        "int x = threadIdx.x, y = threadIdx.y, v0 = x, v1 = y, v2 = 5, v3 = 0; {} }}",
        block.x, block.y, program.text);
    std::vector<std::vector<std::int64_t>> stored(block.count());
    for (const Step& step : run_pattern(text, {.warp_size = warp_size}).accesses) {
      auto offset = step.offsets.begin();
      for_each_lane(step.record.mask, [&](unsigned lane) {
        stored[step.warp * warp_size + lane].push_back(*offset++ - (Long{1} << 31));
      });
    }
    for (std::int32_t n = 0; n < static_cast<std::int32_t>(block.count()); ++n) {
      Thread thread{static_cast<std::int32_t>(n % block.x), static_cast<std::int32_t>(n / block.x)};
      thread.variables = {thread.x, thread.y, 5};
      program.run(thread);
      ASSERT_EQ(stored[n], thread.stored) << "seed " << seed << ", thread " << n << ":\n" << text;
    }
  }
}

// The volatile stores must stay as they are. The others may be merged, moved or dropped, but each cell that a thread
// writes is written, and no other.
TEST(RandomPrograms, KeepTheirMeaningWhenPasted) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const Action program = Generator(seed, true).block(2);
    const std::string text = fmt::format(
        "char out[1L << 32]; int all[512]; struct alignas(16) Cells {{ int at[8]; }};\n#define cells own[x + 8 * "
        "y].at\n"
        "__global__ void k(volatile char* __restrict__ middle, Cells* own, int n) {{\n"
        "int x = threadIdx.x, y = threadIdx.y, v0 = x, v1 = y, v2 = 5, v3 = 0; {} }}\n"
        "k<<<1, dim3(8, 8)>>>(out + (1L << 31), (Cells*)all, 21);",
        program.text);
    std::vector<Thread> seen(64);
    for (const Step& step : run_pattern(text).accesses) {
      auto offset = step.offsets.begin();
      for_each_lane(step.site.kind == Kind::Store ? step.record.mask : 0, [&](unsigned lane) {
        const Long n = step.warp * 32 + lane;
        const Long first = *offset++;
        if (step.site.array == "out") return seen[n].stored.push_back(first - (Long{1} << 31));
        for (Long byte = 0; byte < step.site.width; byte += 4) seen[n].is_written.at((first + byte) / 4 - n * 8) = true;
      });
    }
    for (std::int32_t n = 0; n < 64; ++n) {
      Thread thread{n % 8, n / 8, {n % 8, n / 8, 5}};
      program.run(thread);
      ASSERT_EQ(seen[n].stored, thread.stored) << "seed " << seed << ", thread " << n << ":\n" << text;
      ASSERT_EQ(seen[n].is_written, thread.is_written) << "seed " << seed << ", thread " << n << ":\n" << text;
    }
  }
}

}  // namespace
}  // namespace warpline::test
