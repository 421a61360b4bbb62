#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/config/keys.h"

namespace warpline {

enum class SizeRule : std::uint8_t { Any, PowerOfTwo, PowerOfTwoOrZero, OrAutomatic };

// Turns one line of declaration into a key. Fields are given as members of `prototype`, and found again in any other
// Config at the same place, or in its level of the same name.
class KeyBuilder {
 public:
  explicit KeyBuilder(const Config& prototype) : prototype_(&prototype) {}
  explicit KeyBuilder(const LevelConfig& prototype)
      : prototype_(&prototype), level_(prototype.name), section_("level." + level_) {}

  // Later keys are named "section.name".
  void section(const char* name) { section_ = name; }

  void flag(const char* name, const bool& field, const char* meaning);
  void whole(const char* name, const std::uint32_t& field, double least, double most, const char* meaning);
  void number(const char* name, const double& field, const char* unit, double least, double most, const char* meaning);
  void size(const char* name, const Bytes& field, Bytes least, Bytes most, SizeRule rule, const char* meaning);
  void sizes(const char* name, const std::vector<Bytes>& field, Bytes most, const char* meaning);
  void masks(const char* name, const std::vector<std::uint64_t>& field, const char* meaning);
  void text(const char* name, const std::string& field, const char* meaning);
  void policy(const char* name, const std::string& field, std::vector<std::string> (*names)(), const char* meaning);
  void prefetcher(const char* name, const CacheConfig& cache, const char* meaning);

  // `names` lists the enumeration's values in order, parted by spaces.
  template <typename Enum>
  void choice(const char* name, const Enum& field, const char* names, const char* meaning) {
    static_assert(sizeof(Enum) == 1);
    enumeration(name, reinterpret_cast<const unsigned char&>(field), names, meaning);
  }

  std::vector<ConfigKey> finish() { return std::move(keys_); }

 private:
  void enumeration(const char* name, const unsigned char& field, const char* names, const char* meaning);

  // `change` takes the field and a text, and returns whether the text is in range; `show` returns a KeyValue.
  template <typename Field, typename Change, typename Show>
  ConfigKey& add_changing(const char* name, const Field& field, KeyType type, const char* meaning, Change change,
                          Show show);

  // `parse` returns an optional value.
  template <typename Field, typename Parse, typename Show>
  ConfigKey& add(const char* name, const Field& field, KeyType type, const char* meaning, Parse parse, Show show);

  const void* prototype_;
  std::string level_;  // empty for the keys of a Config itself
  std::string section_;
  std::vector<ConfigKey> keys_;
};

}  // namespace warpline
