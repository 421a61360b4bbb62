#include "sim/lessons/prose.h"

#include <utility>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace warpline {
namespace {

constexpr std::string_view kIf = ": if ";
constexpr std::string_view kElseIf = ": else if ";
constexpr std::string_view kElse = ": else";
constexpr std::string_view kEach = ": each gpu";
constexpr std::string_view kEnd = ": end";
constexpr unsigned kDeepestChoice = 32;

std::string filled_in(std::string_view line, const FactFinder& facts) {
  std::string text;
  for (std::size_t open = line.find('{'); open != std::string_view::npos; open = line.find('{')) {
    const std::size_t close = line.find('}', open);
    if (close == std::string_view::npos) fail("'{}' needs its '}}' on the same line", line.substr(open));
    text += line.substr(0, open);
    text += evaluate_formula(line.substr(open + 1, close - open - 1), facts).text;
    line.remove_prefix(close + 1);
  }
  return text += line;
}

class ProseWriter {
 public:
  ProseWriter(std::string_view prose, std::span<const FactFinder> gpus) : lines_(split(prose, '\n')), gpus_(gpus) {}

  std::vector<std::string> write() {
    block(&gpus_.front());
    if (next_ < lines_.size()) fail("'//{}' follows no '//: if'", lines_[next_]);
    end_paragraph();
    return std::move(paragraphs_);
  }

 private:
  // Takes lines up to an "else" or an "end". With no facts, it leaves them out.
  void block(const FactFinder* facts) {
    while (next_ < lines_.size() && lines_[next_] != kEnd && !lines_[next_].starts_with(kElse)) {
      const std::string_view line = lines_[next_++];
      if (line.starts_with(kIf)) {
        choose(line.substr(kIf.size()), facts);
      } else if (line == kEach) {
        repeat(facts != nullptr);
      } else if (line.starts_with(':')) {
        fail("'//{}' is none of table, picture, timeline, if, else if, else, each gpu and end", line);
      } else if (facts != nullptr && line.empty()) {
        end_paragraph();
      } else if (facts != nullptr) {
        open_ += (open_.empty() ? "" : " ") + filled_in(line, *facts);
      }
    }
  }

  void choose(std::string_view first_condition, const FactFinder* facts) {
    if (++open_choices_ > kDeepestChoice)
      fail("'//: if {}' is inside {} others; join their conditions with 'and'", first_condition, kDeepestChoice);
    facts = branch(first_condition, facts);
    while (next_ < lines_.size() && lines_[next_].starts_with(kElseIf))
      facts = branch(lines_[next_++].substr(kElseIf.size()), facts);
    if (take(kElse)) block(facts);
    if (!take(kEnd)) fail("'//: if {}' needs a '//: end' before the next code, heading or run", first_condition);
    --open_choices_;
  }

  // Returns the facts for the branches that follow, which get none once one has held.
  const FactFinder* branch(std::string_view condition, const FactFinder* facts) {
    const bool holds = facts != nullptr && evaluate_formula(condition, *facts).number != 0;
    block(holds ? facts : nullptr);
    return holds ? nullptr : facts;
  }

  void repeat(bool is_shown) {
    if (std::exchange(is_repeating_, true)) fail("'//{}' is inside another; put a '//: end' before it", kEach);
    const std::size_t first = next_;
    for (const FactFinder& gpu : gpus_) {
      next_ = first;
      block(is_shown ? &gpu : nullptr);
    }
    if (!take(kEnd)) fail("'//{}' needs a '//: end' before the next code, heading or run", kEach);
    is_repeating_ = false;
  }

  bool take(std::string_view line) {
    if (next_ == lines_.size() || lines_[next_] != line) return false;
    ++next_;
    return true;
  }

  void end_paragraph() {
    if (!open_.empty()) paragraphs_.push_back(std::exchange(open_, {}));
  }

  std::vector<std::string_view> lines_;
  std::span<const FactFinder> gpus_;
  std::size_t next_ = 0;
  unsigned open_choices_ = 0;
  bool is_repeating_ = false;
  std::string open_;
  std::vector<std::string> paragraphs_;
};

}  // namespace

std::vector<std::string> paragraphs_of(std::string_view prose, std::span<const FactFinder> gpus) {
  return ProseWriter(prose, gpus).write();
}

}  // namespace warpline
