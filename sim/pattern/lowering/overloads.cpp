#include "sim/pattern/lowering/overloads.h"

#include <algorithm>
#include <exception>

namespace warpline::pattern {
namespace {

enum class Match : std::uint8_t { Exact, Qualified, Promoted, Converted, Constructed, None };

// One function, however often it is declared.
struct Candidate {
  Callee callee;
  Instance instance;
  std::string signature;
  std::vector<Match> matches;
  bool is_visible = false;  // declared before the call

  const Function& function() const { return *callee.first_declaration; }
  Match worst() const { return matches.empty() ? Match::Exact : std::ranges::max(matches); }
};

Match match_of(const Type* argument, const Type* parameter) {
  if (argument->is_array() && parameter->is_pointer() && argument->element == parameter->element) return Match::Exact;
  if (argument == parameter) return Match::Exact;
  if (argument->is_number() && parameter->is_number()) {
    const bool promotes = argument->is_integer() ? argument->size < 4 && parameter->name == "int"
                                                 : argument->name == "float" && parameter->name == "double";
    const bool is_class =
        (!argument->is_integer() && argument->size < 4) || (!parameter->is_integer() && parameter->size < 4);
    return promotes ? Match::Promoted : is_class ? Match::Constructed : Match::Converted;
  }
  if (argument->is_pointer() && parameter->is_pointer()) {
    if (argument->element == parameter->element) return parameter->is_volatile ? Match::Qualified : Match::None;
    return argument->element->size == 0 || parameter->element->size == 0 ? Match::Converted : Match::None;
  }
  if (argument->is_pointer() && parameter->name == "bool") return Match::Converted;
  return parameter->name == "dim3" && (argument->is_number() || argument->name == "uint3") ? Match::Constructed
                                                                                           : Match::None;
}

// The template parameter that a function's parameter is declared with, counting from 1; 0 for none.
std::size_t depends_on(const Function& function, const Declaration& parameter) {
  const auto found = std::ranges::find(function.template_parameters, parameter.type.name, &Declaration::name);
  return found == function.template_parameters.end() ? 0 : found - function.template_parameters.begin() + 1;
}

std::string signature_of(const Function& function, const Instance& instance) {
  std::string text = function.result.space;
  for (const Declaration& parameter : function.template_parameters) text += parameter.type.name + ';';
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const TypeSyntax& type = function.parameters[i].type;
    const bool is_indirect = type.is_reference || instance.parameters[i]->is_pointer();
    text +=
        fmt::format("({} {} {} {} {} {})", instance.parameters[i]->name, depends_on(function, function.parameters[i]),
                    function.template_parameters.empty() ? 0 : type.pointers, is_indirect && type.is_const,
                    is_indirect && type.is_volatile, type.is_reference);
  }
  return text;
}

// How narrowly each parameter is declared: T, T*, T** and so on, and then a type of its own.
std::vector<unsigned> narrowness_of(const Function& function) {
  std::vector<unsigned> narrowness;
  narrowness.reserve(function.parameters.size());
  for (const Declaration& parameter : function.parameters) {
    narrowness.push_back(depends_on(function, parameter) != 0 ? parameter.type.pointers : ~0U);
  }
  return narrowness;
}

bool is_better(const Candidate& a, const Candidate& b) {
  if (a.matches != b.matches) return std::ranges::equal(a.matches, b.matches, std::less_equal());
  const bool is_template = !a.function().template_parameters.empty();
  if (is_template == b.function().template_parameters.empty()) return !is_template;
  const std::vector<unsigned> ours = narrowness_of(a.function());
  const std::vector<unsigned> theirs = narrowness_of(b.function());
  return is_template && ours != theirs && std::ranges::equal(ours, theirs, std::greater_equal());
}

class Chooser {
 public:
  Chooser(const OverloadQuery& query, std::span<const Function* const> overloads)
      : query_(query), overloads_(overloads) {}

  Callee choose() {
    for (const Function* function : overloads_) {
      if (!function->is_specialisation) consider(*function);
    }
    std::erase_if(candidates_, [&](const Candidate& candidate) { return !takes_count(candidate.function()); });
    if (std::ranges::any_of(candidates_, &Candidate::is_visible)) {
      std::erase_if(candidates_, [](const Candidate& candidate) { return !candidate.is_visible; });
    }
    // A lone function converts as freely as the rest of a pattern does.
    const bool is_lone = candidates_.size() == 1 && !query_.has_builtin;
    const bool had_candidates = !candidates_.empty();
    std::erase_if(candidates_, [&](const Candidate& candidate) { return !is_lone && !is_viable(candidate); });
    if (candidates_.empty()) {
      if (query_.has_builtin) return {};
      fail_for_none(had_candidates);
    }
    Callee callee = specialised(best());
    if (callee.definition == nullptr && !query_.has_builtin) {
      query_.source.fail_at(query_.call.at,
                            "this calls the '{}' of line {}, which has no body here; paste its definition",
                            query_.call.text, line_of(*callee.first_declaration));
    }
    return callee;
  }

 private:
  std::uint32_t line_of(const Function& function) const { return query_.source.line_of(function.result.at); }

  bool takes_count(const Function& function) const {
    const std::size_t count = query_.arguments.size();
    return count == function.parameters.size() ||
           (count < function.parameters.size() && !function.parameters[count].value.empty());
  }

  // CUDA's own function has an overload for every number, so only an exact match can take its place.
  bool is_viable(const Candidate& candidate) const {
    const bool competes = query_.has_builtin && candidate.function().result.space.empty() &&
                          std::ranges::all_of(query_.arguments, &Type::is_number);
    return competes ? candidate.worst() == Match::Exact : candidate.worst() != Match::None;
  }

  void define(Callee& callee, const Function& function) const {
    if (!function.has_body) return;
    if (callee.definition != nullptr) {
      query_.source.fail_at(function.result.at,
                            "'{}' is already defined at line {}, with the same parameters; remove or rename one",
                            function.result.name, line_of(*callee.definition));
    }
    callee.definition = &function;
  }

  void consider(const Function& function) {
    if (function.parameters.size() < query_.arguments.size()) return;
    Candidate fresh{{nullptr, &function}};
    try {
      fresh.instance = query_.instantiate(function, query_.call.template_arguments, query_.arguments);
    } catch (const Error&) {
      if (!first_fault_) first_fault_ = std::current_exception();
      return;
    }
    fresh.signature = signature_of(function, fresh.instance);
    for (std::size_t i = 0; i < query_.arguments.size(); ++i) {
      const Declaration& parameter = function.parameters[i];
      const Match match = match_of(query_.arguments[i], fresh.instance.parameters[i]);
      const bool must_be_exact = depends_on(function, parameter) > query_.call.template_arguments.size() ||
                                 (parameter.type.is_reference && !parameter.type.is_const);
      fresh.matches.push_back(must_be_exact && match > Match::Qualified ? Match::None : match);
    }
    const auto same = std::ranges::find(candidates_, fresh.signature, &Candidate::signature);
    Candidate& candidate = same != candidates_.end() ? *same : candidates_.emplace_back(std::move(fresh));
    candidate.is_visible |= function.time <= query_.call.time;
    define(candidate.callee, function);
  }

  [[noreturn]] void fail_for_none(bool had_candidates) const {
    const Expr& call = query_.call;
    if (first_fault_ && !had_candidates) std::rethrow_exception(first_fault_);
    if (!had_candidates) {
      query_.source.fail_at(call.at, "'{}' takes {} arguments, not {}", call.text, overloads_[0]->parameters.size(),
                            query_.arguments.size());
    }
    query_.source.fail_at(call.at, "no '{}' takes arguments of these types; cast them to those of the one you mean",
                          call.text);
  }

  const Candidate& best() const {
    const Candidate* leader = &candidates_.front();
    for (const Candidate& other : candidates_) leader = is_better(other, *leader) ? &other : leader;
    for (const Candidate& other : candidates_) {
      if (&other == leader || is_better(*leader, other)) continue;
      query_.source.fail_at(query_.call.at,
                            "this may call the '{}' of line {} or that of line {}; give one of them another name",
                            query_.call.text, line_of(leader->function()), line_of(other.function()));
    }
    return *leader;
  }

  // A specialisation is meant if its own arguments and parameters make the template into the same function.
  Callee specialised(const Candidate& primary) const {
    if (primary.function().template_parameters.empty()) return primary.callee;
    Callee special{nullptr, &primary.function(), primary.instance.template_arguments};
    for (const Function* function : overloads_) {
      if (!function->is_specialisation || function->result.space != primary.function().result.space) continue;
      try {
        const TypeList own = query_.instantiate(*function, {}, {}).parameters;
        if (own != primary.instance.parameters ||
            query_.instantiate(primary.function(), function->specialised_for, own).template_arguments !=
                special.template_arguments) {
          continue;
        }
      } catch (const Error&) {
        continue;  // it is for another template of that name, or for a type that no call here can have
      }
      define(special, *function);
    }
    return special.definition != nullptr ? special : primary.callee;
  }

  const OverloadQuery& query_;
  std::span<const Function* const> overloads_;
  std::vector<Candidate> candidates_;
  std::exception_ptr first_fault_;
};

}  // namespace

Callee choose_overload(const OverloadQuery& query, std::span<const Function* const> overloads) {
  return Chooser(query, overloads).choose();
}

}  // namespace warpline::pattern
