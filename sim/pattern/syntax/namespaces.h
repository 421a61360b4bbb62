#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpline::pattern {

// C++'s rules for the names that are declared outside functions. A key is a name with its namespaces, "a::b::n", and a
// space is what a key begins with: "a::b::", or "" for the file itself. Times count tokens.
class Namespaces {
 public:
  void declare(const std::string& space, const std::string& name, std::size_t time);

  // `using a::n;` and `namespace n = a;`
  void declare_alias(const std::string& space, const std::string& name, const std::string& key, std::size_t time);

  // `using namespace a;`
  void add_directive(const std::string& space, const std::string& nominated, std::size_t time);

  // The keys that a name such as "n", "::n" or "b::n" may mean at a point. Several are overloads, or else an ambiguity.
  std::vector<std::string> look_up(std::string_view written, const std::string& space, std::size_t time) const;

  // Every key that ends in this name.
  std::vector<std::string> anywhere(const std::string& name) const;

 private:
  struct Entry {
    std::string key;
    std::size_t time = 0;
  };

  void add_members(const std::string& key, std::size_t time, std::vector<std::string>& found) const;
  std::vector<std::string> nominated_by(const std::string& space, std::size_t time) const;
  std::vector<std::string> unqualified(std::string_view name, const std::string& space, std::size_t time) const;

  std::map<std::string, std::vector<Entry>> members_;     // by the key under which they are found
  std::map<std::string, std::vector<Entry>> directives_;  // by space; their keys are spaces
  std::map<std::string, std::vector<std::string>> by_name_;
};

// "n" of "a::b::n".
std::string last_name(std::string_view written);

}  // namespace warpline::pattern
