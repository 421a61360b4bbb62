// Any text must be an exercise, or be refused with an Error. An exercise then gives its own text a verdict.
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sim/base/error.h"
#include "sim/exercises/check.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  warpline::Exercise exercise;
  try {
    exercise = warpline::parse_exercise(text, "fuzz");
  } catch (const warpline::Error&) {
    return 0;
  }
  const bool passed = warpline::check_answer(exercise, text, "answer").passed;
  if (passed && exercise.kind == warpline::Exercise::Kind::Change) __builtin_trap();
  return 0;
}
