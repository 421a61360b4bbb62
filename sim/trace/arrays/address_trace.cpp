#include "sim/trace/arrays/address_trace.h"

#include <algorithm>
#include <bit>

#include "sim/base/error.h"
#include "sim/stream/memory_kernel.h"

namespace warpline {
namespace {

// A few steps are the instructions of a kernel. More are the turns of a loop.
constexpr std::uint64_t kMostStepsWithOwnSite = 32;

class AddressKernel : public Kernel {
 public:
  AddressKernel(NumberArray addresses, AddressTraceOptions options)
      : addresses_(std::move(addresses.values)),
        threads_(addresses.shape.back()),
        steps_(addresses.count / threads_),
        stores_(std::move(options.stores)) {
    const auto block = static_cast<std::uint32_t>(std::min<std::uint64_t>(options.block, threads_));
    launch_ = {.name = "addresses",
               .grid = {static_cast<std::uint32_t>(divide_rounding_up(threads_, block))},
               .block = {block},
               .warp_size = options.warp_size};
    stores_.resize(steps_);
    for (std::uint64_t site = 0; site < (has_site_for_each_step() ? steps_ : 2); ++site) {
      const bool is_store = has_site_for_each_step() ? stores_[site] : site == 1;
      sites_.push_back({.pc = site * kInstructionBytes,
                        .kind = is_store ? Kind::Store : Kind::Load,
                        .space = Space::Global,
                        .width = static_cast<std::uint16_t>(options.width),
                        .text = has_site_for_each_step() ? fmt::format("step {}", site) : ""});
    }
    sites_.push_back({.pc = sites_.size() * kInstructionBytes, .kind = Kind::Exit});
  }

  const Launch& launch() const override { return launch_; }
  std::span<const Site> sites() const override { return sites_; }
  std::unique_ptr<BlockCursor> cursor() const override { return std::make_unique<Cursor>(*this); }

 private:
  class Cursor : public BlockCursor {
   public:
    explicit Cursor(const AddressKernel& kernel) : kernel_(kernel) {}

    void start(std::uint64_t block) override {
      first_thread_ = block * kernel_.launch_.block.x;
      warps_.assign(kernel_.launch_.warps_per_block(), {});
    }

    bool next(std::uint32_t warp, Chunk& chunk) override {
      chunk.clear();
      for (Warp& state = warps_[warp]; state.step <= kernel_.steps_ && !chunk.full(); ++state.step) {
        if (state.step < kernel_.steps_) {
          add_access(warp, chunk);
        } else {
          const auto exit = static_cast<std::uint32_t>(kernel_.sites_.size() - 1);
          chunk.records.push_back({.site = exit, .wait_memory = state.take_wait()});
        }
      }
      return !chunk.records.empty();
    }

   private:
    struct Warp {
      std::uint64_t step = 0;
      bool has_loads_in_flight = false;

      std::uint8_t take_wait() { return std::exchange(has_loads_in_flight, false) ? 1 : 0; }
    };

    void add_access(std::uint32_t warp, Chunk& chunk) {
      Warp& state = warps_[warp];
      const Launch& launch = kernel_.launch_;
      const std::uint64_t first = first_thread_ + std::uint64_t{warp} * launch.warp_size;
      const std::uint64_t end = std::min({first + launch.warp_size, first_thread_ + launch.block.x, kernel_.threads_});
      const bool is_store = kernel_.stores_[state.step];
      Record record{.site = static_cast<std::uint32_t>(kernel_.has_site_for_each_step() ? state.step : is_store)};
      LaneAddresses active;
      std::size_t count = 0;
      for (std::uint64_t thread = first; thread < end; ++thread) {
        const std::int64_t address = kernel_.addresses_[state.step * kernel_.threads_ + thread];
        if (address < 0) continue;
        record.mask |= LaneMask{1} << (thread - first);
        active[count++] = address;
      }
      if (count == 0) return;
      if (is_store) record.wait_memory = state.take_wait();
      state.has_loads_in_flight = !is_store;
      chunk.add(record, std::span(active).first(count));
    }

    const AddressKernel& kernel_;
    std::uint64_t first_thread_ = 0;
    std::vector<Warp> warps_;
  };

  bool has_site_for_each_step() const { return steps_ <= kMostStepsWithOwnSite; }

  std::vector<std::int64_t> addresses_;
  std::uint64_t threads_;
  std::uint64_t steps_;
  std::vector<bool> stores_;
  Launch launch_;
  std::vector<Site> sites_;
};

void check_addresses(const NumberArray& addresses, const std::string& name, const AddressTraceOptions& options) {
  constexpr std::uint32_t kWidest = 32;
  constexpr std::uint32_t kLargestBlock = 1024;
  if (addresses.shape.empty() || addresses.shape.size() > 2) {
    fail("{}: the array has {} dimensions; give addresses the shape (threads) or (steps, threads)", name,
         addresses.shape.size());
  }
  if (addresses.values.empty()) fail("{}: addresses must be whole numbers; convert them with astype('int64')", name);
  if (!std::has_single_bit(options.width) || options.width > kWidest)
    fail("{}: a thread cannot access {} bytes at once; give a width of 1, 2, 4, 8, 16 or 32", name, options.width);
  if (options.block == 0 || options.block > kLargestBlock)
    fail("{}: a block cannot have {} threads; give 1 to 1,024", name, options.block);
  if (options.warp_size == 0 || options.warp_size > kMaxLanes)
    fail("{}: a warp cannot have {} lanes; give 1 to {}", name, options.warp_size, kMaxLanes);
  if (addresses.is_unsigned && std::ranges::min(addresses.values) < 0)
    fail("{}: an address is 2^63 or more; subtract a base from them all", name);
  const std::uint64_t threads = addresses.shape.back();
  if (!options.stores.empty() && options.stores.size() != addresses.count / threads) {
    fail("{}: it has {} steps, but 'stores' has {} values; give one for each step", name, addresses.count / threads,
         options.stores.size());
  }
  for (std::uint64_t index = 0; index < addresses.count; ++index) {
    if (const std::int64_t address = addresses.values[index]; address > 0 && address % options.width != 0) {
      fail(
          "{}: step {}, thread {}: the address {} is no multiple of the width of {} bytes; if these are indices, "
          "multiply them by the size of an element",
          name, index / threads, index % threads, address, options.width);
    }
  }
  if (std::ranges::max(addresses.values) < 0) fail("{}: every address is negative, which means no access", name);
}

}  // namespace

std::unique_ptr<Source> open_address_trace(NumberArray addresses, const std::string& name,
                                           const AddressTraceOptions& options) {
  check_addresses(addresses, name, options);
  const KernelPtr kernel = std::make_shared<AddressKernel>(std::move(addresses), options);
  return std::make_unique<MemorySource>(std::vector<Event>{kernel}, SourceInfo{.format = "addresses"});
}

}  // namespace warpline
