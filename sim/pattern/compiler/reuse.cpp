#include <deque>

#include "sim/pattern/compiler/addresses.h"
#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"

namespace warpline::pattern {
namespace {

class ValueReuser {
 public:
  ValueReuser(const Compilation& compilation, bool removes_stores)
      : compilation_(compilation),
        ops_(compilation.kernel.routine.ops),
        outline_(compilation.kernel.routine),
        addresses_(compilation),
        editor_(compilation.kernel.routine),
        removes_stores_(removes_stores) {}

  bool run() {
    for (std::size_t i = 0; i < ops_.size(); ++i) {
      if (ops_[i].is_control()) {
        control(i);
      } else if (compilation_.is_plain(ops_[i], Kind::Store) && changes_nothing(i)) {
        editor_.erase(i);
      } else if (ops_[i].code >= Code::Access && !(compilation_.is_plain(ops_[i], Kind::Load) && reuse(i))) {
        effect(i);
      }
    }
    return editor_.apply();
  }

 private:
  static constexpr std::size_t kMostKept = 256;

  // An access that all active lanes have made, and whose bytes nothing has changed since.
  struct Kept {
    std::size_t index = 0;
    bool is_unread_store = false;
  };

  void forget_changed_by(std::size_t index) {
    std::erase_if(kept_, [&](const Kept& kept) { return addresses_.may_change(kept.index, index); });
  }

  void control(std::size_t index) {
    const Code code = ops_[index].code;
    for (std::size_t i = index; code == Code::Loop && i < outline_.end[index] && !kept_.empty(); ++i) {
      if (ops_[i].code >= Code::Access) forget_changed_by(i);
    }
    while ((code == Code::Else || code == Code::End) && !kept_.empty() && kept_.back().index > outline_.parent[index])
      kept_.pop_back();
    if (code != Code::Leave && code != Code::Test) return;
    for (Kept& kept : kept_) kept.is_unread_store = false;
  }

  bool reuse(std::size_t load) {
    const Site& site = compilation_.site_of(ops_[load]);
    for (const Kept& kept : kept_) {
      const Op& earlier = ops_[kept.index];
      const bool is_load = compilation_.is(earlier, Kind::Load);
      const bool has_bits = !is_load || earlier.c == 0;
      if (!addresses_[kept.index].contains(addresses_[load]) || (!has_bits && ops_[load].c == 0)) continue;
      const Site& other = compilation_.site_of(earlier);
      const bool is_alike = site.level == other.level && site.priority == other.priority;
      if (!is_alike) continue;
      editor_.replace_load(load, is_load ? earlier.result : earlier.c,
                           addresses_[load].offset - addresses_[kept.index].offset, site.width);
      return true;
    }
    return false;
  }

  // Whether it stores what was loaded from the same place.
  bool changes_nothing(std::size_t store) const {
    return std::ranges::any_of(kept_, [&](const Kept& kept) {
      const Op& load = ops_[kept.index];
      if (!compilation_.is(load, Kind::Load) || !addresses_[kept.index].contains(addresses_[store])) return false;
      for (Operand bits = ops_[store].c; bits != 0; bits = ops_[outline_.definition[bits]].a) {
        const Op& part = ops_[outline_.definition[bits]];
        if (part.code != Code::Pack || part.b <= 0) return false;
        const Op& source = ops_[outline_.definition[part.b]];
        const std::int64_t offset = part.number + addresses_[store].offset - addresses_[kept.index].offset;
        const bool is_extracted = source.code == Code::Extract && source.a == load.result && source.number == offset &&
                                  source.detail == part.detail;
        if (!is_extracted && part.b != load.result) return false;
      }
      return true;
    });
  }

  void effect(std::size_t index) {
    const bool is_store = compilation_.is_plain(ops_[index], Kind::Store);
    for (Kept& kept : kept_) {
      if (!kept.is_unread_store || !addresses_.may_observe(kept.index, index)) continue;
      const bool overwrites = is_store && addresses_[index].contains(addresses_[kept.index]) &&
                              outline_.parent[index] == outline_.parent[kept.index];
      if (overwrites) editor_.erase(kept.index);
      kept.is_unread_store = false;
    }
    forget_changed_by(index);
    if (is_store || compilation_.is_plain(ops_[index], Kind::Load))
      kept_.push_back({index, is_store && removes_stores_});
    if (kept_.size() > kMostKept) kept_.pop_front();
  }

  const Compilation& compilation_;
  const std::vector<Op>& ops_;
  const Outline outline_;
  const Addresses addresses_;
  Editor editor_;
  const bool removes_stores_;
  std::deque<Kept> kept_;
};

}  // namespace

bool reuse_values(const Compilation& compilation, bool removes_stores) {
  return ValueReuser(compilation, removes_stores).run();
}

}  // namespace warpline::pattern
