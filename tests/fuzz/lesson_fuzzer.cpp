// Any text must be a lesson or a formula, or be refused with an Error.
#include "sim/lessons/formula.h"
#include "sim/lessons/lesson.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view text = test::fuzzed_bytes(data, size);
  test::expect_no_crash([&] { parse_lesson({"fuzzed.pattern", text}); });
  return test::expect_no_crash(
      [&] { evaluate_formula(text, [](std::string_view name) { return plain_fact(name.size() % 4); }); });
}
