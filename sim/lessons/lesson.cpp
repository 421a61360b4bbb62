#include "sim/lessons/lesson.h"

#include <algorithm>
#include <array>
#include <map>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::string_view kLessonExtension = ".pattern";
constexpr auto kSyllabus = std::to_array<std::string_view>(
    {"stride", "offset", "structures", "banks", "transpose", "tiling", "l2_size", "shared_or_l1", "uncached",
     "placement", "chunks", "overfetch", "latency", "broadcast"});

LessonPart parse_run(std::string_view line) {
  using PartKind = LessonPart::Kind;
  const std::map<std::string_view, PartKind> kinds = {
      {"table", PartKind::Table}, {"picture", PartKind::Picture}, {"timeline", PartKind::Timeline}};
  const std::vector<std::string_view> words = split(line, ' ');
  LessonPart part = {.kind = kinds.at(words.at(0))};
  const std::map<std::string_view, std::vector<std::string>*> lists = {
      {"kernels", &part.kernels}, {"gpus", &part.gpus}, {"show", &part.columns}};
  for (const std::string_view word : std::span(words).subspan(1)) {
    const std::size_t equals = word.find('=');
    for (const std::string_view item : split(word.substr(equals + 1), ','))
      lists.at(word.substr(0, equals))->emplace_back(item);
  }
  if (part.gpus.empty()) part.gpus = {"h100"};
  return part;
}

Lesson parse_lesson(const EmbeddedFile& file) {
  const std::vector<std::string_view> lines = split(trim(file.text), '\n');
  Lesson lesson = {.name = std::string(file.name.substr(0, file.name.size() - kLessonExtension.size())),
                   .question = std::string(trim(lines.at(0).substr(2))),
                   .source = file.text};
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (line.starts_with("//:")) {
      lesson.parts.push_back(parse_run(trim(line.substr(3))));
    } else if (line != "//") {
      const bool is_prose = line.starts_with("//");
      const LessonPart::Kind kind = is_prose ? LessonPart::Kind::Prose : LessonPart::Kind::Code;
      if (lesson.parts.empty() || lesson.parts.back().kind != kind) lesson.parts.push_back({kind});
      lesson.parts.back().text += is_prose ? fmt::format("{}\n", trim(line.substr(2))) : fmt::format("    {}\n", line);
    }
  }
  return lesson;
}

}  // namespace

std::vector<Lesson> all_lessons() {
  std::vector<Lesson> lessons;
  for (const EmbeddedFile& file : lesson_files()) {
    if (file.name.ends_with(kLessonExtension)) lessons.push_back(parse_lesson(file));
  }
  std::stable_sort(lessons.begin(), lessons.end(), [](const Lesson& left, const Lesson& right) {
    return std::ranges::find(kSyllabus, left.name) < std::ranges::find(kSyllabus, right.name);
  });
  return lessons;
}

Lesson find_lesson(std::string_view name) {
  std::string wanted = to_lower(trim(name));
  std::ranges::replace(wanted, '-', '_');
  std::vector<std::string> names;
  for (const Lesson& lesson : all_lessons()) {
    names.push_back(lesson.name);
    if (wanted == lesson.name || wanted == lesson.name + std::string(kLessonExtension) ||
        wanted == std::to_string(names.size()))
      return lesson;
  }
  fail("no lesson is named '{}'; the nearest is '{}', and 'warpline lesson' lists them", shorten(name, 60),
       nearest_name(name, names));
}

}  // namespace warpline
