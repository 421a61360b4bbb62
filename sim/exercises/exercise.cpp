#include "sim/exercises/exercise.h"

#include <algorithm>
#include <set>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/text_decoder.h"
#include "sim/exercises/baseline.h"
#include "sim/exercises/header.h"
#include "sim/exercises/program.h"
#include "sim/lessons/lesson.h"

namespace warpline {
namespace {

using exercises::Field;

// Parted by blanks, commas, semicolons and plus signs. An equals sign is a word, and a decimal comma a point.
std::vector<std::string> words_of(std::string_view text) {
  std::string spaced;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto is_digit = [&](std::size_t i) { return i < text.size() && text[i] >= '0' && text[i] <= '9'; };
    if (text[at] == ',' && is_digit(at - 1) && is_digit(at + 1)) {
      spaced += '.';
    } else if (text[at] == '=') {
      spaced += " = ";
    } else {
      spaced += std::string_view(",;+\t\n").find(text[at]) != std::string_view::npos ? ' ' : text[at];
    }
  }
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty() && word != "with" && word != "and") words.emplace_back(word);
  }
  return words;
}

// From "h100 with l2.size = 1 MiB, l2.fetch_size=32".
Config config_from(std::string_view text) {
  const std::vector<std::string> words = words_of(text);
  const auto is_key = [&](std::size_t at) { return at + 1 < words.size() && words[at + 1] == "="; };
  std::size_t at = 0;
  const auto up_to_next_key = [&] {
    std::string joined;
    for (; at < words.size() && !is_key(at); ++at) joined += words[at];
    return joined;
  };
  std::string preset = to_lower(up_to_next_key());
  if (preset.empty()) preset = "h100";
  // A file's name would make the exercise depend on the disk that it is checked on.
  if (const std::vector<std::string> presets = preset_names(); std::ranges::count(presets, preset) == 0)
    fail("no GPU is named '{}'; choose one of {}, and change its keys as in `h100, l2.size=1MiB`", shorten(preset, 40),
         join(presets, ", "));
  Config config = load_config(preset);
  while (at < words.size()) {
    const std::string key = to_lower(words[at]);
    at += 2;
    set_key(config, key, up_to_next_key());
  }
  validate(config);
  return config;
}

void add_goals(Exercise& exercise, const Field& field) {
  std::string text = to_lower(field.text());
  for (const std::string_view mark : {", and ", " and ", ", ", ";", "&&"}) {
    for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) text.replace(at, mark.size(), "\n");
  }
  for (const std::string_view one : split(text, '\n')) {
    if (trim(one).empty()) continue;
    exercise.bounds.push_back(exercises::parse_goal(one));
    exercise.bounds.back().line = field.line;
  }
}

void take_field(Exercise& exercise, const Field& field) {
  const std::string text = field.text();
  if (text.empty()) fail("nothing follows '{}:'; fill it in, or remove it", field.written);
  switch (field.key) {
    case Field::Key::Title:
      exercise.title = text;
      break;
    case Field::Key::Lesson:
      exercise.lesson = text;
      break;
    case Field::Key::Gpu:
      exercise.config = config_from(text);
      break;
    case Field::Key::Task:
      exercise.task.insert(exercise.task.end(), field.paragraphs.begin(), field.paragraphs.end());
      break;
    case Field::Key::Goal:
      add_goals(exercise, field);
      break;
    case Field::Key::Predict: {
      const std::string kernel = exercise.question.kernel;
      exercise.question = exercises::parse_question(text);
      exercise.question.kernel = kernel;
      exercise.question.line = field.line;
      break;
    }
    case Field::Key::Kernel:
      exercise.question.kernel = text;
      break;
    case Field::Key::Hint:
      exercise.hints.push_back(text);
      break;
    case Field::Key::Explanation:
      exercise.explanation = text;
      break;
    case Field::Key::Setup:
      exercise.setup += text + "\n";
      if (exercise.setup_line == 0) exercise.setup_line = field.line;
      break;
    case Field::Key::Scratch:
      for (std::string& name : words_of(text)) exercise.scratch.push_back(std::move(name));
  }
}

bool may_repeat(Field::Key key) {
  using enum Field::Key;
  return key == Task || key == Goal || key == Hint || key == Setup || key == Scratch;
}

void check_fields_fit(const Exercise& exercise, const std::vector<Field>& fields) {
  const bool predicts = exercise.kind == Exercise::Kind::Predict;
  std::set<Field::Key> seen;
  for (const Field& field : fields) {
    const auto refuse = [&](std::string_view why) {
      fail("{}:{}: '{}:' {}", exercise.file, field.line, field.written, why);
    };
    if (!seen.insert(field.key).second && !may_repeat(field.key)) refuse("is given twice; keep one");
    if (predicts && field.key == Field::Key::Goal)
      refuse("and 'Predict:' make two exercises; put each in a file of its own");
    if (predicts && (field.key == Field::Key::Setup || field.key == Field::Key::Scratch))
      refuse("means nothing for a prediction; remove it");
    if (!predicts && field.key == Field::Key::Kernel)
      refuse("is for a prediction, since a goal counts all the kernels; remove it");
  }
}

Exercise read_exercise(std::string_view text, const std::string& file) {
  if (text.size() > exercises::kLargestText || text.find('\0') != std::string_view::npos)
    fail("{}: an exercise is plain text of at most {}; check that this is the right file", file,
         format_size(exercises::kLargestText));
  exercises::Header header = exercises::read_header(text);
  if (header.misspelling) {
    const auto& [line, written, meant] = *header.misspelling;
    fail("{}:{}: an exercise has no field '{}'; write '{}:', or reword this comment", file, line, written, meant);
  }

  const std::string base = file.substr(file.find_last_of("/\\") + 1);
  Exercise exercise = {.name = base.substr(0, base.rfind('.')),
                       .code = std::move(header.code),
                       .source = std::string(text),
                       .file = file};
  for (const Field& field : header.fields) {
    try {
      take_field(exercise, field);
    } catch (const Error& error) {
      fail("{}:{}: {}", file, field.line, error.what());
    }
  }
  if (exercise.question.measure == nullptr && exercise.bounds.empty()) {
    fail(
        "{}: this sets no task; above the code, add a comment such as `// Goal: sectors <= 4` or `// Predict: sectors`",
        file);
  }
  exercise.kind = exercise.question.measure != nullptr ? Exercise::Kind::Predict : Exercise::Kind::Change;
  check_fields_fit(exercise, header.fields);
  if (exercise.config.name.empty()) exercise.config = load_config("h100");
  if (exercise.title.empty()) exercise.title = exercise.name;
  if (exercise.kind == Exercise::Kind::Predict) exercise.goals = {exercise.question.words()};
  for (const exercises::Goal& goal : exercise.bounds) exercise.goals.push_back(goal.words());
  return exercise;
}

}  // namespace

Exercise parse_exercise(std::string_view text, const std::string& file) {
  Exercise exercise = read_exercise(decode_text(std::string(text)), file);
  exercises::baseline_of(exercise);
  return exercise;
}

bool is_exercise(std::string_view text) {
  std::set<Field::Key> keys;
  for (const Field& field :
       exercises::read_header(decode_text(std::string(text.substr(0, exercises::kLargestText)))).fields)
    keys.insert(field.key);
  const bool sets_task = keys.contains(Field::Key::Goal) || keys.contains(Field::Key::Predict);
  return keys.size() > 1 && (sets_task || keys.contains(Field::Key::Title));
}

std::vector<Exercise> built_in_exercises() {
  std::vector<Exercise> all;
  for (const EmbeddedFile& file : exercise_files()) all.push_back(read_exercise(file.text, std::string(file.name)));
  const std::vector<Lesson> lessons = all_lessons();
  const auto place = [&](const Exercise& exercise) {
    return std::pair(std::ranges::find(lessons, exercise.lesson, &Lesson::name) - lessons.begin(), exercise.kind);
  };
  std::stable_sort(all.begin(), all.end(), [&](const Exercise& a, const Exercise& b) { return place(a) < place(b); });
  return all;
}

}  // namespace warpline
