#include "tools/bench/bare_loop.h"

#include <utility>

#include "sim/base/error.h"
#include "sim/input/open_input.h"
#include "sim/model/simulator.h"
#include "tools/bench/cost.h"

namespace warpline::bench {
namespace {

// Several caches of one shape. Each set holds its tags in order of use, the latest first.
class LruArrays {
 public:
  LruArrays(std::uint32_t caches, Bytes size, const CacheConfig& shape)
      : ways_(shape.ways), sets_(size / shape.line_size / ways_), tags_(std::size_t{caches} * sets_ * ways_) {}

  bool look_up(std::uint32_t cache, std::uint64_t line) {
    std::uint64_t* set = &tags_[(std::size_t{cache} * sets_ + static_cast<std::uint32_t>(line) % sets_) * ways_];
    std::uint64_t moving = line;
    for (std::uint32_t way = 0; way < ways_; ++way) {
      std::swap(moving, set[way]);
      if (moving == line) return true;
    }
    return false;
  }

 private:
  std::uint32_t ways_;
  std::uint32_t sets_;
  std::vector<std::uint64_t> tags_;
};

class LookupRepeater : public Observer {
 public:
  LookupRepeater(const Config& config, BareLoop& totals)
      : config_(config),
        totals_(totals),
        l1_(config.sm.count, config.l1.size, config.l1),
        l2_(config.l2.partitions, config.l2.size / config.l2.partitions, config.l2) {}

  void l1_lookup(const LookupEvent& event) override {
    ++totals_.l1_lookups;
    add({event.line / config_.l1.line_size, event.cache, 0});
  }

  void l2_lookup(const LookupEvent& event) override {
    ++totals_.l2_lookups;
    add({event.line / config_.l2.line_size, event.cache, 1});
  }

  void kernel_finished(const KernelResult& result) override {
    totals_.requests += result.total.requests();
    totals_.sectors += result.total.sectors();
    repeat();
  }

 private:
  // So long that the model's turns between batches, which push the tags out of the host's cache, do not count.
  static constexpr std::size_t kBatch = 1U << 24U;

  struct Lookup {
    std::uint64_t line : 48;
    std::uint64_t cache : 15;
    std::uint64_t in_l2 : 1;
  };

  void add(Lookup lookup) {
    batch_.push_back(lookup);
    if (batch_.size() == kBatch) repeat();
  }

  void repeat() {
    const double start = thread_cpu_seconds();
    std::uint64_t hits = 0;
    for (const Lookup lookup : batch_) {
      hits += lookup.in_l2 ? l2_.look_up(lookup.cache, lookup.line) : l1_.look_up(lookup.cache, lookup.line);
    }
    totals_.cpu += thread_cpu_seconds() - start;
    totals_.hits += hits;
    batch_.clear();
  }

  const Config& config_;
  BareLoop& totals_;
  LruArrays l1_;
  LruArrays l2_;
  std::vector<Lookup> batch_;
};

}  // namespace

BareLoop run_bare_loop(const std::vector<std::filesystem::path>& inputs) {
#ifndef __OPTIMIZE__
  fail("warpline-bench was built without optimisation, so its bare loop would flatter the model; build it as Release");
#endif
  const Config config = load_config("h100");
  BareLoop totals;
  for (const std::filesystem::path& input : inputs) {
    LookupRepeater repeater(config, totals);
    simulate(*open_input(input), config, {.observers = {&repeater}});
  }
  return totals;
}

}  // namespace warpline::bench
