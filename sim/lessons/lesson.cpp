#include "sim/lessons/lesson.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::string_view kLessonExtension = ".pattern";
constexpr auto kSyllabus = std::to_array<std::string_view>(
    {"stride", "offset", "structures", "banks", "transpose", "tiling", "l2_size", "shared_or_l1", "uncached",
     "placement", "chunks", "overfetch", "latency", "broadcast", "persisting", "fetch_size"});

using PartKind = LessonPart::Kind;

// Empty if the line is not a run.
std::optional<LessonPart> parse_run(std::string_view line) {
  if (!line.starts_with("//:")) return std::nullopt;
  const std::map<std::string_view, PartKind> kinds = {
      {"table", PartKind::Table}, {"picture", PartKind::Picture}, {"timeline", PartKind::Timeline}};
  const std::vector<std::string_view> words = split(trim(line.substr(3)), ' ');
  if (words.empty() || !kinds.contains(words.front())) return std::nullopt;
  LessonPart part = {.kind = kinds.at(words.front())};
  const std::map<std::string_view, std::vector<std::string>*> lists = {
      {"kernels", &part.kernels}, {"gpus", &part.gpus}, {"show", &part.columns}};
  for (const std::string_view word : std::span(words).subspan(1)) {
    const std::size_t equals = word.find('=');
    const std::string_view key = word.substr(0, equals), value = word.substr(equals + 1);
    if (key == "array") {
      part.array = value;
    } else if (lists.contains(key)) {
      for (const std::string_view item : split(value, ',')) lists.at(key)->emplace_back(item);
    } else {
      fail("'{}' has '{}'; a run takes kernels=, gpus=, show= and array=", line, word);
    }
  }
  if (part.gpus.empty()) part.gpus = {"h100"};
  return part;
}

void add_line(Lesson& lesson, PartKind kind, std::string_view line) {
  if (lesson.parts.empty() || lesson.parts.back().kind != kind) lesson.parts.push_back({kind});
  lesson.parts.back().text += fmt::format("{}\n", line);
}

std::string pattern_of(const Lesson& lesson) {
  std::string pattern = fmt::format("// {}\n", lesson.question), heading;
  for (const LessonPart& part : lesson.parts) {
    if (part.kind == PartKind::Heading) heading = fmt::format("// {}\n", part.text);
    if (part.kind == PartKind::Code) pattern += "\n" + std::exchange(heading, {}) + part.text;
  }
  return pattern;
}

}  // namespace

Lesson parse_lesson(const EmbeddedFile& file) {
  const std::vector<std::string_view> lines = split(trim(file.text), '\n');
  if (lines.empty() || !lines.front().starts_with("//"))
    fail("{}:1: a lesson starts with its question; write that as a // comment", file.name);
  Lesson lesson = {.name = std::string(file.name.substr(0, file.name.size() - kLessonExtension.size())),
                   .question = std::string(trim(lines.front().substr(2))),
                   .source = file.text};
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (std::optional<LessonPart> run = parse_run(line)) {
      lesson.parts.push_back(std::move(*run));
    } else if (line.starts_with("// # ")) {
      lesson.parts.push_back({PartKind::Heading, std::string(line.substr(5))});
    } else if (line.starts_with("//")) {
      add_line(lesson, PartKind::Prose, trim(line.substr(2)));
    } else {
      add_line(lesson, PartKind::Code, line);
    }
  }
  lesson.pattern = pattern_of(lesson);
  return lesson;
}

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
