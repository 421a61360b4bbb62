#include "sim/pattern/syntax/namespaces.h"

#include <algorithm>

namespace warpline::pattern {
namespace {

bool add_once(std::vector<std::string>& keys, const std::string& key) {
  if (std::ranges::count(keys, key) > 0) return false;
  keys.push_back(key);
  return true;
}

// "a::" of "a::b::".
std::string enclosing_space(const std::string& space) {
  const std::size_t end = space.rfind("::", space.size() - 3);
  return end == std::string::npos ? "" : space.substr(0, end + 2);
}

}  // namespace

std::string last_name(std::string_view written) { return std::string(written.substr(written.rfind(':') + 1)); }

void Namespaces::declare(const std::string& space, const std::string& name, std::size_t time) {
  declare_alias(space, name, space + name, time);
  add_once(by_name_[name], space + name);
}

void Namespaces::declare_alias(const std::string& space, const std::string& name, const std::string& key,
                               std::size_t time) {
  std::vector<Entry>& entries = members_[space + name];
  if (std::ranges::count(entries, key, &Entry::key) == 0) entries.push_back({key, time});
}

void Namespaces::add_directive(const std::string& space, const std::string& nominated, std::size_t time) {
  std::vector<Entry>& entries = directives_[space];
  if (std::ranges::count(entries, nominated, &Entry::key) == 0) entries.push_back({nominated, time});
}

void Namespaces::add_members(const std::string& key, std::size_t time, std::vector<std::string>& found) const {
  const auto entries = members_.find(key);
  if (entries == members_.end()) return;
  for (const Entry& entry : entries->second) {
    if (entry.time <= time) add_once(found, entry.key);
  }
}

// Directly or through others.
std::vector<std::string> Namespaces::nominated_by(const std::string& space, std::size_t time) const {
  std::vector<std::string> spaces = {space};
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    const auto entries = directives_.find(spaces[i]);
    if (entries == directives_.end()) continue;
    for (const Entry& entry : entries->second) {
      if (entry.time <= time) add_once(spaces, entry.key);
    }
  }
  spaces.erase(spaces.begin());
  return spaces;
}

// The names of a nominated namespace appear in the innermost one that holds both it and the directive.
std::vector<std::string> Namespaces::unqualified(std::string_view name, const std::string& space,
                                                 std::size_t time) const {
  std::vector<std::string> nominated;
  std::vector<std::string> found;
  for (std::string level = space;; level = enclosing_space(level)) {
    for (const std::string& other : nominated_by(level, time)) add_once(nominated, other);
    add_members(level + std::string(name), time, found);
    for (const std::string& other : nominated) {
      if (other.starts_with(level)) add_members(other + std::string(name), time, found);
    }
    if (!found.empty() || level.empty()) return found;
  }
}

std::vector<std::string> Namespaces::look_up(std::string_view written, const std::string& space,
                                             std::size_t time) const {
  std::size_t end = written.find("::");
  std::vector<std::string> found =
      end == 0 ? std::vector<std::string>{""} : unqualified(written.substr(0, end), space, time);
  while (end != written.npos && !found.empty()) {
    const std::string inner = found[0].empty() ? "" : found[0] + "::";
    written.remove_prefix(end + 2);
    end = written.find("::");
    const std::string name(written.substr(0, end));
    found.clear();
    add_members(inner + name, time, found);
    if (!found.empty()) continue;
    for (const std::string& other : nominated_by(inner, time)) add_members(other + name, time, found);
  }
  return found;
}

std::vector<std::string> Namespaces::anywhere(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::vector<std::string>{} : found->second;
}

}  // namespace warpline::pattern
