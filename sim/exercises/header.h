#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpline::exercises {

// One of the teacher's comments, as "// Hint: Look at the index.", with the comment lines that go on from it.
struct Field {
  enum class Key : std::uint8_t { Title, Lesson, Gpu, Task, Goal, Predict, Kernel, Hint, Explanation, Setup, Scratch };

  Key key = Key::Title;
  std::string written;  // the key, as the teacher spelt it
  std::uint32_t line = 0;
  std::vector<std::string> paragraphs;

  std::string text() const;
};

struct Header {
  struct Misspelling {
    std::uint32_t line = 0;
    std::string written;
    std::string meant;
  };

  std::vector<Field> fields;
  std::optional<Misspelling> misspelling;  // the first
  std::string code;                        // all the rest
};

Header read_header(std::string_view text);

}  // namespace warpline::exercises
