#include "sim/explain/fixes/loop_form.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <string_view>

namespace warpline {
namespace {

using Tokens = std::span<const std::string>;

bool is_name(const std::string& word) {
  return std::isalpha(static_cast<unsigned char>(word.front())) != 0 || word.front() == '_';
}

bool is_one_of(const std::string& word, std::string_view marks) {
  return word.size() == 1 && marks.find(word.front()) != marks.npos;
}

std::size_t uses_in(Tokens words, const std::string& name) { return std::ranges::count(words, name); }

// The words up to the first of `ends` that lies outside all brackets, and with it.
Tokens up_to(Tokens words, std::string_view ends) {
  int depth = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    depth += is_one_of(words[at], "({[") ? 1 : is_one_of(words[at], ")}]") ? -1 : 0;
    if (depth < 0 || (depth == 0 && is_one_of(words[at], ends))) return words.first(at + 1);
  }
  return words;
}

bool is_read_in(Tokens words, const std::string& name) {
  for (std::size_t at = 0; at + 2 < words.size(); ++at) {
    if (words[at] == name && (words[at + 1] != "=" || words[at + 2] == "=")) return true;
  }
  return words.size() > 1 && words[words.size() - 2] == name;
}

// What is done to a variable that lives outside the loop.
struct Update {
  LoopForm form = LoopForm::Free;
  std::size_t uses = 0;  // of its name that the update accounts for
};

Update update_at(Tokens body, std::size_t at) {
  const std::string& name = body[at];
  const Tokens rest = up_to(body.subspan(at + 1), ";,");
  const auto starts = [&](std::string_view first, std::string_view second) {
    return rest.size() > 2 && is_one_of(rest[0], first) && is_one_of(rest[1], second);
  };
  if (starts("+-", "=") || starts("+", "+") || (at >= 2 && body[at - 1] == "+" && body[at - 2] == "+"))
    return {LoopForm::Sums, 1};
  if (starts("*|&^", "=")) return {LoopForm::Reduces, 1};
  if (rest.size() < 3 || rest[0] != "=" || rest[1] == "=") return {};
  if (uses_in(rest, name) == 0) {
    // `if (x > most) most = x` has read it just before, and a temporary has not read it at all.
    const auto condition = std::find(body.rend() - at, body.rend(), "if");
    const Tokens test = condition == body.rend() ? Tokens() : up_to(Tokens(condition.base(), body.end()), ")");
    if (uses_in(test, name) == 1 && uses_in(test, "<") + uses_in(test, ">") == 1) return {LoopForm::Reduces, 2};
    // One that is only set is a result, as the place of a maximum is, and the last turn to set it wins.
    const bool is_always_set = at == 0 || (body[at - 1] != ")" && body[at - 1] != "else");
    const bool is_temporary = uses_in(body.first(at), name) == 0 && is_always_set && is_read_in(body, name);
    return {is_temporary ? LoopForm::Free : LoopForm::Carries, uses_in(body, name)};
  }
  if (rest[1] == name && is_one_of(rest[2], "+-")) return {LoopForm::Sums, 2};
  if (rest[1].starts_with("fma") && !rest[1].starts_with("fmax") && rest[rest.size() - 3] == name)
    return {LoopForm::Sums, 2};
  const bool is_extreme = rest[1].find("max") != std::string::npos || rest[1].find("min") != std::string::npos;
  return {is_extreme ? LoopForm::Reduces : LoopForm::Carries, 2};
}

// As in `while (text[i] != 0)`, where what is read decides how far the loop goes.
bool ends_on_data(Tokens head, Tokens body) {
  const auto is_counter = [](Tokens words, const std::string& name) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (words[at] == name && update_at(words, at).form == LoopForm::Sums) return true;
    }
    return false;
  };
  for (std::size_t at = 0; at < head.size(); ++at) {
    for (const std::string& name : head[at] == "[" ? up_to(head.subspan(at), "]") : Tokens()) {
      if (is_name(name) && (is_counter(head, name) || is_counter(body, name))) return true;
    }
  }
  return uses_in(body, "break") + uses_in(body, "return") + uses_in(body, "goto") > 0;
}

}  // namespace

LoopForm form_of_loop(std::span<const std::string> words) {
  const Tokens head = words.front() == "do" ? words.first(1) : up_to(words, ")");
  const Tokens body = up_to(words.subspan(head.size()), ";}");
  if (ends_on_data(head, body)) return LoopForm::Carries;
  LoopForm form = LoopForm::Free;
  std::set<std::string> settled(head.begin(), head.end());
  for (std::size_t at = 0; at < body.size(); ++at) {
    const std::string& name = body[at];
    if (!is_name(name) || settled.contains(name) || (at > 0 && is_one_of(body[at - 1], ".>"))) continue;
    const bool is_declared = at > 0 && is_name(body[at - 1]) && body[at - 1] != "else" && body[at - 1] != "return";
    const Update update = is_declared ? Update{} : update_at(body, at);
    if (is_declared || update.uses > 0) settled.insert(name);
    // A sum that is also read before the loop ends is a running sum.
    if (update.uses > 0) form = std::max(form, uses_in(body, name) > update.uses ? LoopForm::Carries : update.form);
  }
  return form;
}

}  // namespace warpline
