#include <fmt/core.h>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/explain/text_pictures.h"
#include "sim/lessons/teach.h"

namespace warpline {
namespace {

constexpr std::string_view kBoldOn = "\x1b[1m";
constexpr std::string_view kBoldOff = "\x1b[0m";

// Defined terms are bold where there is colour, and plain elsewhere.
std::string paragraph_text(std::string_view paragraph, bool colour) {
  std::string text = colour ? wrap(paragraph) : std::string(paragraph);
  bool opens = true;
  for (std::size_t at = text.find("**"); at != std::string::npos; at = text.find("**", at), opens = !opens)
    text.replace(at, 2, !colour ? "" : opens ? kBoldOn : kBoldOff);
  return colour ? text : wrap(text);
}

std::string code_text(std::string_view code) {
  std::string text;
  for (const std::string_view line : split(trim(code), '\n'))
    text += line.empty() ? "\n" : fmt::format("    {}\n", line);
  return text;
}

std::string table_text(const std::vector<std::vector<std::string>>& rows) {
  TextTable table("l" + std::string(rows.front().size() - 1, 'r'));
  // A GPU's name has its row to itself, so it may run on past the column of labels.
  const auto names_gpu = [](const std::vector<std::string>& row) { return row.back().empty(); };
  for (const std::vector<std::string>& row : rows) {
    if (!names_gpu(row)) table.add_row(row);
  }
  const std::string figures = table.render();
  const std::vector<std::string_view> lines = split(figures, '\n');
  auto line = lines.begin();
  std::string text;
  for (const std::vector<std::string>& row : rows)
    text += names_gpu(row) ? wrap(printable(row.front()), "  ") : fmt::format("{}\n", *line++);
  return text;
}

std::string part_text(const TaughtPart& part, bool colour) {
  switch (part.kind) {
    case LessonPart::Kind::Heading:
      return fmt::format("{}\n{}\n", part.heading, std::string(display_width(part.heading), '-'));
    case LessonPart::Kind::Code:
      return code_text(part.text);
    case LessonPart::Kind::Table:
      return table_text(part.rows);
    case LessonPart::Kind::Picture:
      return wrap(part.text, "  ") + "\n" + lanes_text(*part.instruction, part.config, colour);
    case LessonPart::Kind::Timeline:
      return wrap(part.text, "  ") + journey_text(*part.instruction, part.config, colour);
    case LessonPart::Kind::Prose:
      break;
  }
  return paragraph_text(part.text, colour);
}

}  // namespace

std::string lesson_text(const Lesson& lesson, const LessonOptions& options) {
  std::vector<std::string> paragraphs;
  if (!options.tables_only) paragraphs.push_back(wrap(lesson.question));
  const LessonKey key =
      teach(lesson, options, [&](const TaughtPart& part) { paragraphs.push_back(part_text(part, options.colour)); });
  if (options.tables_only) return join(paragraphs, "\n");
  TextTable meanings("ll", TextTable::FirstRow::Data);
  for (const auto& [title, meaning] : key.columns) meanings.add_row({title, meaning});
  paragraphs.push_back("In the tables:\n" + meanings.render());
  for (const std::string& note : key.notes) paragraphs.push_back(wrap(note));
  paragraphs.push_back(fmt::format(
      "To experiment:\n  warpline lesson {0} --source > {0}.pattern\n  warpline explain {0}.pattern{1}\n", lesson.name,
      options.config_argument.empty() ? "" : " --config " + printable(options.config_argument)));
  return join(paragraphs, "\n");
}

std::string lesson_list() {
  std::string text;
  std::size_t number = 0;
  for (const Lesson& lesson : all_lessons())
    text += wrap(lesson.question, fmt::format("{:>2} {:<13}", ++number, lesson.name));
  return text + "\nTake one with 'warpline lesson NAME'.\n";
}

}  // namespace warpline
