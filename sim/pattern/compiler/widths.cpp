#include <bit>
#include <tuple>

#include "sim/base/text.h"
#include "sim/pattern/compiler/addresses.h"
#include "sim/pattern/compiler/editor.h"
#include "sim/pattern/compiler/steps.h"

namespace warpline::pattern {
namespace {

constexpr std::int64_t kWord = 4;
constexpr std::int64_t kWidestMerged = 16;

// A load of four words is worth it for three of them.
bool is_worth_loading(std::int64_t used, std::int64_t width) { return used * 4 >= width * 3; }

// Makes accesses from others, at other offsets and of other widths.
class Reshaper {
 public:
  Reshaper(const Compilation& compilation, Editor& editor) : compilation_(compilation), editor_(editor) {}

  // Adds what computes its address at the editor's place.
  Op reshaped(Op access, std::int64_t shift, std::int64_t width, const std::string& text) {
    CompiledKernel& kernel = compilation_.kernel;
    const auto [entry, is_new] = sites_.try_emplace({access.detail, shift, width, text}, kernel.sites.size());
    if (is_new) {
      Site site = kernel.sites[access.detail];
      site.width = static_cast<std::uint16_t>(width);
      site.text = text;
      kernel.sites.push_back(std::move(site));
      kernel.details.push_back(SiteDetail(kernel.details[access.detail]));
    }
    access.detail = entry->second;
    access.a = editor_.add(
        {.type = Scalar::Long, .a = access.a, .b = compilation_.builder.constant(Scalar::Long, shift)}, Scalar::Long);
    access.alignment =
        static_cast<std::uint8_t>(1U << std::countr_zero(access.alignment | static_cast<std::uint64_t>(shift)));
    access.result = access.c = 0;
    return access;
  }

 private:
  const Compilation& compilation_;
  Editor& editor_;
  std::map<std::tuple<std::uint32_t, std::int64_t, std::int64_t, std::string>, std::uint32_t> sites_;
};

class Widener {
 public:
  explicit Widener(const Compilation& compilation)
      : compilation_(compilation),
        ops_(compilation.kernel.routine.ops),
        addresses_(compilation),
        editor_(compilation.kernel.routine),
        reshaper_(compilation, editor_) {}

  // Loads move up and stores down, so each kind is merged on its own, with the other kind in its place.
  bool run(Kind kind) {
    std::map<std::tuple<Addresses::Base, CacheLevel>, Family> families;
    for (std::size_t i = 0; i < ops_.size(); ++i) {
      const Op& op = ops_[i];
      if (op.code == Code::Access) accesses_.push_back(i);
      if (compilation_.is_plain(op, kind) && can_merge(compilation_.site_of(op))) {
        families[{addresses_[i].base, compilation_.site_of(op).level}].emplace(addresses_[i].offset, i);
      }
      if (op.code < Code::Sync) continue;
      for (auto& entry : families) merge(entry.second, kind);
      families.clear();
      accesses_.clear();
    }
    return editor_.apply();
  }

 private:
  using Family = std::multimap<std::int64_t, std::size_t>;  // accesses by their offsets from one base
  static constexpr std::ptrdiff_t kFarthestMove = 512;

  // An intrinsic is an instruction of the width that it names.
  bool can_merge(const Site& site) const {
    const bool is_plain = site.level == CacheLevel::Default || site.level == CacheLevel::ReadOnly;
    return is_plain && site.priority == Priority::Normal && site.width < kWidestMerged &&
           (site.space == Space::Global || site.width >= kWord);
  }

  void merge(Family& family, Kind kind) {
    for (std::int64_t width = kWidestMerged; width >= kWord; width /= 2) {
      for (auto first = family.begin(); first != family.end();) {
        const std::optional<std::int64_t> start = aligned_start(family, first->second, width);
        const std::vector<std::size_t> members =
            start ? members_of(family, first->second, *start, width, kind) : std::vector<std::size_t>();
        if (!members.empty())
          kind == Kind::Load ? merge_loads(members, *start, width) : merge_stores(members, *start, width);
        ++first;
      }
    }
  }

  // The offset of the aligned `width` bytes around `access`, if a compiler can tell where they are.
  std::optional<std::int64_t> aligned_start(const Family& family, std::size_t access, std::int64_t width) const {
    const Addresses::Location& location = addresses_[access];
    const auto start_from = [&](std::int64_t aligned) {
      return location.offset - ((location.offset - aligned) & (width - 1));
    };
    if (editor_.is_erased(access)) return std::nullopt;
    const Array& array = compilation_.module.arrays[location.base.array];
    const auto wanted = static_cast<Bytes>(width);
    const bool is_placed = array.space == Space::Shared || array.space == Space::Local;
    if (location.step >= wanted &&
        (is_placed || compilation_.kernel.details[ops_[access].detail].object_alignment >= wanted)) {
      return start_from(is_placed ? -static_cast<std::int64_t>(array.base) : 0);
    }
    for (auto near = family.lower_bound(location.offset - width);
         near != family.end() && near->first <= location.offset; ++near) {
      if (ops_[near->second].alignment >= width) return start_from(near->first);
    }
    return std::nullopt;
  }

  // Whether the access can be made at `place` instead.
  bool can_move(std::size_t access, std::size_t place, Kind kind) const {
    const auto first = std::ranges::upper_bound(accesses_, std::min(access, place));
    const auto last = std::ranges::lower_bound(accesses_, std::max(access, place));
    return first >= last || (last - first < kFarthestMove && std::none_of(first, last, [&](std::size_t other) {
                               return kind == Kind::Load ? addresses_.may_change(access, other)
                                                         : addresses_.may_observe(access, other);
                             }));
  }

  // The accesses that make one of `width` bytes at `start` together with `seed`, in program order; none if too few do.
  std::vector<std::size_t> members_of(const Family& family, std::size_t seed, std::int64_t start, std::int64_t width,
                                      Kind kind) const {
    std::vector<std::size_t> members;
    std::int64_t used = 0;
    std::int64_t end = start;
    for (auto next = family.lower_bound(start); next != family.end() && next->first < start + width; ++next) {
      const Addresses::Location& location = addresses_[next->second];
      const auto meets = [&](std::size_t member) {
        const auto [early, late] = std::minmax(member, next->second);
        return kind == Kind::Load ? can_move(late, early, kind) : can_move(early, late, kind);
      };
      const bool is_passed_over = location.offset == addresses_[seed].offset && next->second != seed;
      if (editor_.is_erased(next->second) || is_passed_over || location.offset < end ||
          location.offset + location.width > start + width || !meets(seed) || !std::ranges::all_of(members, meets)) {
        continue;
      }
      members.push_back(next->second);
      used += location.width;
      end = location.offset + location.width;
    }
    const Array& array = compilation_.module.arrays[addresses_[seed].base.array];
    const bool can_overread = kind == Kind::Load && (array.base | array.size) % width == 0;
    if (members.size() < 2 || !(used == width || (can_overread && is_worth_loading(used, width)))) return {};
    std::ranges::sort(members);
    return members;
  }

  Op merged(const std::vector<std::size_t>& members, std::size_t place, std::int64_t start, std::int64_t width) {
    std::vector<std::string> texts;
    for (const std::size_t member : members) {
      const std::string& text = compilation_.site_of(ops_[member]).text;
      if (std::ranges::count(texts, text) == 0) texts.push_back(text);
    }
    editor_.before(place);
    return reshaper_.reshaped(ops_[place], start - addresses_[place].offset, width, join(texts, ", "));
  }

  void merge_loads(const std::vector<std::size_t>& members, std::int64_t start, std::int64_t width) {
    const Operand bits = editor_.add(merged(members, members.front(), start, width), Scalar::Bits);
    for (const std::size_t member : members)
      editor_.replace_load(member, bits, addresses_[member].offset - start, addresses_[member].width);
  }

  void merge_stores(const std::vector<std::size_t>& members, std::int64_t start, std::int64_t width) {
    Op store = merged(members, members.back(), start, width);
    for (const std::size_t member : members) {
      const Addresses::Location& location = addresses_[member];
      const auto bytes = static_cast<std::uint32_t>(std::min(location.width, kWord));
      for (std::int64_t offset = 0; offset < location.width; offset += kWord) {
        const Operand word = editor_.add(
            {.code = Code::Extract, .a = ops_[member].c, .number = offset, .detail = bytes}, Scalar::Unsigned);
        store.c = editor_.add(
            {.code = Code::Pack, .a = store.c, .b = word, .number = location.offset - start + offset, .detail = bytes},
            Scalar::Bits);
      }
      editor_.erase(member);
    }
    editor_.add(store);
  }

  const Compilation& compilation_;
  const std::vector<Op>& ops_;
  const Addresses addresses_;
  Editor editor_;
  Reshaper reshaper_;
  std::vector<std::size_t> accesses_;  // of the straight code in hand
};

}  // namespace

bool narrow_loads(const Compilation& compilation) {
  Routine& routine = compilation.kernel.routine;
  std::map<Operand, std::vector<std::size_t>> readers;
  for (std::size_t i = 0; i < routine.ops.size(); ++i) {
    for (const Operand input : routine.ops[i].inputs()) {
      if (input > 0 && routine.registers[input].type == Scalar::Bits) readers[input].push_back(i);
    }
  }
  Editor editor(routine);
  Reshaper reshaper(compilation, editor);
  for (std::size_t i = 0; i < routine.ops.size(); ++i) {
    const Op& load = routine.ops[i];
    if (!compilation.is_plain(load, Kind::Load) || load.c != 0) continue;
    const std::vector<std::size_t>& uses = readers[load.result];
    if (!std::ranges::all_of(uses, [&](std::size_t use) { return routine.ops[use].code == Code::Extract; })) continue;
    std::int64_t unit = kWord;
    for (const std::size_t use : uses) unit = std::max<std::int64_t>(unit, routine.ops[use].detail);
    std::map<std::int64_t, Operand> parts;  // by offset
    for (const std::size_t use : uses) parts[routine.ops[use].number / unit * unit] = 0;
    const std::string text =
        compilation.site_of(load).text;  // NOLINT(performance-unnecessary-copy-initialization): sites move
    if (is_worth_loading(std::ssize(parts) * unit, compilation.site_of(load).width)) continue;
    editor.before(i).erase(i);
    for (auto& [offset, bits] : parts) bits = editor.add(reshaper.reshaped(load, offset, unit, text), Scalar::Bits);
    for (const std::size_t use : uses) {
      Op& extract = routine.ops[use];
      extract.a = parts[extract.number / unit * unit];
      extract.number %= unit;
    }
  }
  return editor.apply();
}

bool widen_accesses(const Compilation& compilation) {
  const bool has_merged_loads = Widener(compilation).run(Kind::Load);
  return Widener(compilation).run(Kind::Store) || has_merged_loads;
}

}  // namespace warpline::pattern
