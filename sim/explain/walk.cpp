#include "sim/explain/walk.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/explain/journey.h"
#include "sim/model/sectors.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

struct WalkIsOver {};

// A line's first byte is even, which leaves a bit to tell an SM's two caches apart.
Address line_key(Address line, bool in_read_only_cache) { return line | (in_read_only_cache ? 1U : 0U); }

bool is_step(const Site& site, const Record& record) {
  return has_lanes(site.kind) && record.mask != 0 &&
         (site.space == Space::Global || site.space == Space::Local || site.space == Space::Shared);
}

std::size_t count_steps(const Kernel& kernel, const WarpChoice& choice, std::size_t most) {
  const auto cursor = kernel.cursor();
  cursor->start(choice.block);
  std::size_t steps = 0;
  for (Chunk chunk; steps <= most && cursor->next(choice.warp, chunk);) {
    for (const Record& record : chunk.records) steps += is_step(kernel.sites()[record.site], record) ? 1 : 0;
  }
  return steps;
}

class Walker : public Observer {
 public:
  Walker(const Config& config, const WarpChoice& choice) : choice_(choice), l1s_(config.sm.count), pending_(config) {}

  // Ends by throwing WalkIsOver.
  void run(Simulator& simulator, const Kernel& kernel) {
    if (choice_.block >= kernel.block_count() || choice_.warp >= kernel.launch().warps_per_block()) {
      fail("there is no warp {} of block {}; choose a block up to {} and a warp up to {}", choice_.warp, choice_.block,
           kernel.block_count() - 1, kernel.launch().warps_per_block() - 1);
    }
    sites_ = kernel.sites();
    const std::size_t steps = count_steps(kernel, choice_, Walk::kMostSteps);
    walk_.is_cut = steps > Walk::kMostSteps;
    wanted_steps_ = std::min(steps, Walk::kMostSteps);
    if (steps > 0) simulator.run(kernel);
    throw WalkIsOver{};
  }

  Walk take() { return std::move(walk_); }

  void l1_lookup(const LookupEvent& event) override {
    if (!event.prefetch) pending_.add(event);
    if (!is_followed(event.cache)) return;
    lookups_.push_back(event);
    Contents& l1 = l1s_[event.cache];
    const Address key = line_key(event.line, event.secondary);
    if (event.allocates) {
      l1[key] = (event.drops ? 0 : l1[key]) | event.wanted;
    } else if (is_atomic(sites_[event.site].kind) && l1.contains(key)) {
      l1[key] &= ~event.wanted;
    }
  }

  void l1_evicted(const EvictionEvent& event) override {
    if (!is_followed(event.sm)) return;
    const Address key = line_key(event.line, event.in_read_only_cache);
    l1s_[event.sm].erase(key);
    if (const auto own = own_lines_.find(key); own != own_lines_.end()) own->second.has_left = true;
  }

  void transaction(const TransactionEvent& event) override {
    if (!uses_copy_engine(sites_[event.site].kind)) pending_.add(event);
  }

  void request(const RequestEvent& event) override {
    if (event.block == choice_.block && event.warp == choice_.warp && is_step(sites_[event.record.site], event.record))
      add_step(event);
    pending_.clear();
    lookups_.clear();
    if (walk_.steps.size() == wanted_steps_) throw WalkIsOver{};
  }

 private:
  using Contents = std::unordered_map<Address, SectorMask>;
  struct OwnLine {
    std::size_t place = 0;
    std::size_t last_step = 0;
    bool has_left = false;
  };

  // Until the warp's first request, any SM may turn out to be its own.
  bool is_followed(std::uint32_t sm) const { return walk_.steps.empty() || sm == walk_.sm; }

  std::size_t free_place() {
    if (own_lines_.size() >= Walk::kMostPlaces) {
      const auto oldest =
          std::ranges::min_element(own_lines_, {}, [](const auto& entry) { return entry.second.last_step; });
      if (oldest->second.last_step < walk_.steps.size()) own_lines_.erase(oldest);
    }
    std::size_t place = 0;
    while (std::ranges::any_of(own_lines_, [&](const auto& entry) { return entry.second.place == place; })) ++place;
    return place;
  }

  WatchedLine watched(Address key, const OwnLine& own, const Request& request) const {
    const auto held = l1s_[walk_.sm].find(key);
    WatchedLine line = {.address = key & ~Address{1}, .place = own.place, .is_held = held != l1s_[walk_.sm].end()};
    line.valid = line.is_held ? held->second : 0;
    line.fate = line.is_held ? LineFate::Kept : LineFate::Left;
    for (const LookupEvent& lookup : lookups_) {
      if (lookup.cache != walk_.sm || line_key(lookup.line, lookup.secondary) != key) continue;
      line.wanted |= lookup.wanted;
      line.missing |= lookup.missing;
      line.fate = lookup.write ? LineFate::Written : line.missing != 0 ? LineFate::Fetched : LineFate::Hit;
    }
    for (const TransactionEvent& transaction : request.transactions) {
      if (transaction.line == line.address && transaction.served_by != Level::L1)
        line.served_by = transaction.served_by;
    }
    return line;
  }

  void add_step(const RequestEvent& event) {
    walk_.sm = event.sm;
    Step step = {event.record.site, pending_.whole(event), {}, l1s_[event.sm].size()};
    for (auto& [key, own] : own_lines_) {
      // Another warp may have brought it back.
      if (std::exchange(own.has_left, false) && !l1s_[event.sm].contains(key)) ++step.left;
    }
    for (const LookupEvent& lookup : lookups_) {
      const auto own = own_lines_.find(line_key(lookup.line, lookup.secondary));
      if (own != own_lines_.end()) own->second.last_step = walk_.steps.size();
    }
    for (const LookupEvent& lookup : lookups_) {
      const Address key = line_key(lookup.line, lookup.secondary);
      if (lookup.cache != event.sm || own_lines_.contains(key)) continue;
      const std::size_t place = free_place();
      own_lines_[key] = {place, walk_.steps.size()};
    }
    for (const auto& [key, own] : own_lines_) step.lines.push_back(watched(key, own, step.request));
    std::erase_if(own_lines_, [&](const auto& entry) { return !l1s_[event.sm].contains(entry.first); });
    walk_.steps.push_back(std::move(step));
  }

  WarpChoice choice_;
  std::span<const Site> sites_;
  std::size_t wanted_steps_ = 0;
  std::vector<Contents> l1s_;
  std::map<Address, OwnLine> own_lines_;
  std::vector<LookupEvent> lookups_;  // since the latest request of any warp
  PendingRequest pending_;
  Walk walk_;
};

std::string load_sentence(const Step& step) {
  std::uint64_t wanted = 0;
  std::uint64_t hits = 0;
  std::map<Level, std::uint64_t> fetched;
  for (const WatchedLine& line : step.lines) {
    wanted += count_sectors(line.wanted);
    hits += count_sectors(line.wanted & ~line.missing);
    if (line.missing != 0) fetched[line.served_by] += count_sectors(line.missing);
  }
  std::vector<std::string> parts;
  const auto add = [&](std::uint64_t sectors, const char* verb, const std::string& where) {
    const std::string count = sectors < wanted ? std::to_string(sectors) : wanted == 1 ? "it" : "all";
    if (sectors > 0) parts.push_back(fmt::format("{} {}{} {}", count, verb, sectors == 1 ? "s" : "", where));
  };
  add(hits, "hit", "in L1");
  for (const auto& [level, sectors] : fetched)
    add(sectors, "come", fmt::format("from {}", level == Level::L1 ? "beyond L1" : describe(level)));
  return fmt::format("It wants {}: {}.{}", counted(wanted, "sector"), join(parts, ", and "),
                     step.request.cached ? "" : " This load passes L1 by, so nothing of it is kept there.");
}

}  // namespace

Walk walk_warp(RunRequest request, std::unique_ptr<Source> source, const WarpChoice& choice,
               const ProgressCallback& progress) {
  request.cold = true;
  Walker walker(request.config, choice);
  std::size_t launch = 0;
  RunHooks hooks = {.progress = progress};
  hooks.in_place_of_model = [&](Simulator& simulator, const KernelPtr& kernel) {
    if (launch++ == choice.launch) walker.run(simulator, *kernel);
    return KernelResult{};
  };
  hooks.add_watchers = [&](RunOptions& options) { options.observers.push_back(&walker); };
  try {
    run_request(request, std::move(source), hooks);
  } catch (const WalkIsOver&) {
    return walker.take();
  }
  fail("{}: there is no launch {}; choose one of the first {}", request.input, choice.launch + 1, launch);
}

std::string step_sentence(const Step& step, const Site& site) {
  const bool keeps_any =
      std::ranges::any_of(step.lines, [](const WatchedLine& line) { return line.wanted != 0 && line.is_held; });
  std::string sentence;
  if (site.space == Space::Shared) {
    sentence = "Shared memory answers by itself, so no line is looked up.";
  } else if (is_atomic(site.kind)) {
    sentence = "An atomic is worked out beyond L1, which keeps no copy of its result.";
  } else if (site.kind == Kind::Store) {
    sentence = fmt::format("It writes to {}{}.", counted(step.request.moved / kSectorBytes, "sector"),
                           keeps_any ? ", and L1 keeps what it wrote" : ", and L1 keeps none of them");
  } else if (site.kind == Kind::Prefetch) {
    sentence = keeps_any ? "The prefetch brings its lines into L1." : "The prefetch brings nothing new into L1.";
  } else {
    sentence = load_sentence(step);
  }
  if (step.left == 0) return sentence;
  return sentence + fmt::format(" {} that this warp used {} left L1 since its last request.",
                                counted(step.left, "line"), step.left == 1 ? "has" : "have");
}

}  // namespace warpline
