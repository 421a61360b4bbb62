// Any text must be a lesson, its prose or a formula, or be refused with an Error.
#include "sim/lessons/formula.h"
#include "sim/lessons/lesson.h"
#include "sim/lessons/prose.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view text = test::fuzzed_bytes(data, size);
  const FactFinder facts = [](std::string_view name) { return plain_fact(name.size() % 4); };
  test::expect_no_crash([&] { parse_lesson({"fuzzed.pattern", text}); });
  test::expect_no_crash([&] { paragraphs_of(text, std::vector{facts, facts}); });
  return test::expect_no_crash([&] { evaluate_formula(text, facts); });
}
