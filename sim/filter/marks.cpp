#include "sim/filter/marks.h"

#include <algorithm>
#include <array>
#include <set>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/filter/overrides.h"
#include "sim/stream/allocations.h"

namespace warpline {
namespace {

constexpr std::array<std::string_view, kTreatments> kTreatmentNames = {"none", "uncached", "streaming", "read_only"};

bool site_is_named(const Site& site, std::string_view target) {
  if (target == site.array || target == location_of(site)) return true;
  const std::size_t colon = target.rfind(':');
  const std::string_view place = colon == target.npos ? "" : target.substr(0, colon);
  const std::optional<double> number = parse_number(colon == target.npos ? target : target.substr(colon + 1));
  if (to_lower(place) == "pc") return number == static_cast<double>(site.pc);
  return site.line != 0 && number == site.line && (place.empty() || place == site.file);
}

class MarkedSource : public Source {
 public:
  MarkedSource(std::unique_ptr<Source> inner, const std::vector<Mark>& marks)
      : inner_(std::move(inner)), marks_(marks), used_(marks.size()) {}

  const SourceInfo& info() const override {
    info_ = inner_->info();
    for (const Mark& mark : marks_) {
      if (mark.treatment != Treatment::None) info_.notes.push_back(note_of(mark));
    }
    return info_;
  }

  std::optional<Event> next() override {
    std::optional<Event> event = inner_->next();
    if (!event) {
      refuse_unused();
    } else if (auto* kernel = std::get_if<KernelPtr>(&*event)) {
      apply_marks(*kernel);
    } else if (const auto* array = std::get_if<Allocation>(&*event)) {
      marked_arrays_.erase(array->base);
      if (std::ranges::count(marks_, name_of(*array), &Mark::target) > 0) marked_arrays_[array->base] = *array;
      allocations_[array->base] = *array;
      names_.insert(name_of(*array));
    } else if (const auto* freed = std::get_if<Free>(&*event)) {
      marked_arrays_.erase(freed->base);
      allocations_.erase(freed->base);
    }
    return event;
  }

 private:
  std::vector<Override> overrides_for(const Mark& mark, const Launch& launch) const {
    std::vector<Override> changes;
    for (const auto& [base, array] : marked_arrays_) {
      if (name_of(array) == mark.target && array.size > 0) changes.push_back({mark.treatment, {}, base, array.size});
    }
    if (const std::optional<Allocation> range = parse_address_range(mark.target); range && range->size > 0)
      changes.push_back({mark.treatment, {}, range->base, range->size});
    // An allocation keeps its name, even where a kernel gives that to another array.
    const Allocation part = changes.empty() ? part_named(allocations_, launch.pointers, mark.target) : Allocation{};
    if (part.size > 0) changes.push_back({mark.treatment, {}, part.base, part.size});
    if (changes.empty()) {
      changes.push_back({mark.treatment, [name = mark.target](const Site& site) { return site_is_named(site, name); }});
    }
    return changes;
  }

  void apply_marks(KernelPtr& kernel) {
    for (const Pointer& pointer : kernel->launch().pointers) names_.insert(pointer.name);
    std::vector<Override> overrides;
    for (std::size_t index = 0; index < marks_.size(); ++index) {
      for (const Override& change : overrides_for(marks_[index], kernel->launch())) {
        if (std::ranges::none_of(kernel->sites(), [&](const Site& site) { return applies_to(change, site); })) continue;
        used_[index] = true;
        overrides.push_back(change);
      }
    }
    if (!overrides.empty()) kernel = with_overrides(kernel, overrides);
  }

  void refuse_unused() const {
    const auto unused = std::find(used_.begin(), used_.end(), false);
    if (unused == used_.end()) return;
    const Mark& mark = marks_[unused - used_.begin()];
    const std::string target = shorten(mark.target, 60);
    const std::string nearest = nearest_name(target, std::vector(names_.begin(), names_.end()));
    fail("the mark '{}' fits no {}; name an array{}, a line as kernel.cu:12, pc:0x40, or a range as 0x7f0000+4MiB",
         target, mark.treatment == Treatment::ReadOnly ? "global load" : "global or local access",
         nearest.empty() ? "" : fmt::format(" (the nearest is '{}')", shorten(nearest, 60)));
  }

  std::unique_ptr<Source> inner_;
  std::vector<Mark> marks_;
  std::vector<bool> used_;
  AllocationMap marked_arrays_;  // those that are marked and not yet freed
  AllocationMap allocations_;
  std::set<std::string> names_;
  mutable SourceInfo info_;
};

}  // namespace

std::string_view name_of(Treatment treatment) { return kTreatmentNames.at(static_cast<std::size_t>(treatment)); }

Treatment parse_treatment(std::string_view name) {
  std::string word = to_lower(trim(name));
  std::ranges::replace(word, '-', '_');
  const auto found = std::ranges::find(kTreatmentNames, word == "readonly" ? "read_only" : word);
  if (found == kTreatmentNames.end()) {
    fail("'{}' is not a mark; give one of none, uncached, streaming, read_only", shorten(name, 60));
  }
  return static_cast<Treatment>(found - kTreatmentNames.begin());
}

std::string note_of(const Mark& mark) {
  return fmt::format("Accesses of {} are marked {}.", mark.target, name_of(mark.treatment));
}

std::unique_ptr<Source> with_marks(std::unique_ptr<Source> source, const std::vector<Mark>& marks) {
  if (marks.empty()) return source;
  return std::make_unique<MarkedSource>(std::move(source), marks);
}

}  // namespace warpline
