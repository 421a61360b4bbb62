#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/embedded_file.h"

namespace warpline {

// A lesson is a pattern. Its first line is its question, other comments in the first column are prose, and a line such
// as "//: table kernels=a,b gpus=fermi,h100+l2.banks=20 show=sectors,time" is a run to show there. docs/lessons.md has
// the whole form.
struct LessonPart {
  enum class Kind : std::uint8_t { Prose, Code, Table, Picture, Timeline, Heading };

  Kind kind = Kind::Prose;
  std::string text;                  // of a heading, of code, or of prose as paragraphs_of() takes it
  std::vector<std::string> kernels;  // all if empty
  std::vector<std::string> gpus;     // presets, each with any "+key=value"
  std::vector<std::string> columns;
  std::string array;  // whose access a picture shows; any if empty
};

struct Lesson {
  std::string name;
  std::string question;
  std::string_view source;
  std::vector<LessonPart> parts;
  std::string pattern;  // the source without its prose, to save and change

  std::string file_name() const { return name + ".pattern"; }
};

// `file` has the name of a pattern, and its text must outlive the lesson.
Lesson parse_lesson(const EmbeddedFile& file);

// traces/lessons/, compiled into the program.
std::span<const EmbeddedFile> lesson_files();

// In the order in which to take them.
std::vector<Lesson> all_lessons();

// Throws with the nearest name.
Lesson find_lesson(std::string_view name);

}  // namespace warpline
