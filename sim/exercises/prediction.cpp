#include "sim/exercises/prediction.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <vector>

#include "sim/base/text.h"
#include "sim/base/text_decoder.h"
#include "sim/base/words.h"
#include "sim/exercises/fault.h"

namespace warpline::exercises {
namespace {

constexpr std::string_view kHeadings = "name student id number date class course group exercise matriculation";
constexpr std::string_view kLabels = "answer prediction predicted result";
constexpr std::string_view kFillers =
    "i think it is its it's the my guess predict about around roughly approx approx. approximately";

bool has_any_of(std::string_view words, const std::string& label) {
  return std::ranges::any_of(split(label, ' '), [&](std::string_view word) { return is_among(words, word); });
}

struct Candidate {
  std::string_view text;
  std::uint32_t line = 0;
  bool is_labelled = false;
};

// What follows "Answer:", "32 * 4 =" or "about". Empty for a line such as "Student: 1234".
Candidate candidate_in(std::string_view line, std::uint32_t number) {
  line = trim(line.substr(0, std::min(line.find("//"), line.find('#'))));
  Candidate candidate = {.line = number};
  if (const std::size_t mark = line.find_last_of(":="); mark != std::string_view::npos) {
    const std::string label = to_lower(line.substr(0, line.find_first_of(":=")));
    candidate.is_labelled = has_any_of(kLabels, label);
    if (!candidate.is_labelled && has_any_of(kHeadings, label) && !label.starts_with("number of")) return {};
    line = trim(line.substr(mark + 1));
  }
  for (std::size_t end = 0; (end = line.find(' ')) != std::string_view::npos; line = trim(line.substr(end))) {
    const std::string word = to_lower(line.substr(0, end));
    if (!is_among(kFillers, word) && !is_among(kLabels, word)) break;
  }
  for (const std::string_view sign : {"~", "\u2248", "\""}) {
    if (line.starts_with(sign)) line = trim(line.substr(sign.size()));
  }
  if (starts_with_number(line)) candidate.text = line;
  return candidate;
}

}  // namespace

std::string Question::words() const {
  std::string text(measure->question);
  text[0] = static_cast<char>(std::toupper(text[0]));
  if (!kernel.empty()) text += fmt::format(" in the kernel {}", kernel);
  if (tolerance == 0) return text + ", exactly";
  const bool in_points = measure->unit == Unit::Share;
  std::string near = quantity_text(tolerance, is_relative ? Unit::Share : measure->unit);
  if (in_points) near.replace(near.size() - 1, 1, near == "1%" ? " percentage point" : " percentage points");
  return fmt::format("{}, to within {}", text, near);
}

bool Question::accepts(double predicted, double simulated) const {
  const double allowed = is_relative ? tolerance * simulated : tolerance;
  return std::abs(predicted - simulated) <= allowed + 1e-9 * simulated ||
         quantity_text(predicted, measure->unit) == quantity_text(simulated, measure->unit);
}

Question parse_question(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  for (const std::string_view mark : {"to within", "within", "tolerance", "+/-", "+-", "\u00B1"}) {
    const std::size_t at = lower.find(mark);
    if (at == std::string::npos) continue;
    const Measure& measure = measure_named(lower.substr(0, at));
    const std::string near = lower.substr(at + mark.size());
    const bool is_relative =
        measure.unit != Unit::Share && (near.find('%') != std::string::npos || near.ends_with("percent"));
    return {&measure, read_quantity(near, is_relative ? Unit::Share : measure.unit), is_relative};
  }
  const Measure& measure = measure_named(lower);
  return {.measure = &measure, .is_relative = measure.unit != Unit::Share};
}

Prediction read_prediction(std::string_view text, Unit unit) {
  if (text.find("<<<") != std::string_view::npos)
    fault(0, "The answer is code, but this exercise asks for a prediction. Write {}.", form_of(unit));
  std::vector<Candidate> candidates;
  std::uint32_t number = 0;
  for (const std::string_view line : split_lines(text)) {
    if (const Candidate candidate = candidate_in(line, ++number); !candidate.text.empty())
      candidates.push_back(candidate);
  }
  if (std::ranges::any_of(candidates, &Candidate::is_labelled))
    std::erase_if(candidates, [](const Candidate& candidate) { return !candidate.is_labelled; });
  if (candidates.empty()) fault(0, "The answer holds no number that stands by itself. Write {}.", form_of(unit));
  const Candidate& first = candidates.front();
  if (candidates.size() > 1) {
    fault(candidates[1].line,
          "Lines {} and {} both hold a number. Keep one, or write \"Answer:\" before the one that counts.", first.line,
          candidates[1].line);
  }
  try {
    return {read_quantity(first.text, unit), first.line};
  } catch (const Error& error) {
    fault(first.line, "The answer cannot be read: {}.", error.what());
  }
}

}  // namespace warpline::exercises
