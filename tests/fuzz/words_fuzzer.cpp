// The parsers of short texts: kernel names, numbers, sizes, lists and lines.
#include "sim/base/local_number.h"
#include "sim/base/text.h"
#include "sim/base/text_decoder.h"
#include "sim/pattern/expression.h"
#include "sim/stream/kernel_names.h"
#include "sim/sweep/axis.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string text = decode_text(std::string(test::fuzzed_bytes(data, size)));
  std::vector<std::string> lines;
  for (std::string_view line : split_lines(text)) {
    lines.emplace_back(line);
    parse_size(line);
    wrap(shorten_words(printable(line), 100), "  ", 20);
    is_short_for(line, lines.front());
    test::expect_no_crash([&] { parse_dimensions(line, "a block"); });
    test::expect_no_crash([&] { make_axis(parse_variation(size % 2 == 0 ? "l2.size" : "N", lines.back())); });
    const std::string number = take_local_number(line);
    plain_number(number, decimal_mark_of(number));
  }
  if (short_names(lines).size() != lines.size()) std::abort();
  return 0;
}
