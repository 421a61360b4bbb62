#include "sim/trace/wlt/format.h"

#include <algorithm>
#include <concepts>
#include <type_traits>

#include "sim/base/binary.h"
#include "sim/trace/store/kernel_builder.h"

namespace warpline::wlt {
namespace {

// Each layout below is stated once, for both directions. Later releases may add fields at the end of any.
template <typename Value, typename Type>
concept Is = std::same_as<std::remove_const_t<Value>, Type>;

void layout(auto& field, Is<Device> auto& device) {
  field(device.name, device.compute_capability, device.sms, device.l2_size, device.clock_mhz, device.memory_clock_mhz,
        device.memory_bus_bits);
  if (field.has_more()) {
    field(device.max_warps, device.max_blocks, device.registers, device.shared_size, device.is_code_target);
  } else if constexpr (!std::is_const_v<std::remove_reference_t<decltype(device)>>) {
    // Release 1.0 knew so little of a GPU only from an Accel-Sim trace.
    device.is_code_target = device.compute_capability != 0 && device.name.empty() && device.sms == 0;
  }
}

void layout(auto& field, Is<TensorShape> auto& tensor) {
  field(tensor.rank, tensor.element_bytes, tensor.sizes, tensor.strides, tensor.box, tensor.steps, tensor.pixels,
        tensor.lower, tensor.upper, tensor.is_rounded, tensor.swizzle);
}

void layout(auto& field, Is<InstructionMix> auto& mix) {
  field(mix.before, mix.after, mix.cycles_before, mix.cycles_after, mix.jumps, mix.uses);
  if (field.has_more()) field(mix.empty_accesses);
}

void layout(auto& field, Is<Site> auto& site) {
  field(site.pc, site.kind, site.space, site.width, site.level, site.priority, site.l2_fetch, site.opcode, site.file,
        site.line, site.text, site.array);
  if (has_box(site.kind)) field(site.tensor);
  if (field.has_more()) field(site.mixes);
}

void layout(auto& field, Is<Pointer> auto& pointer) { field(pointer.name, pointer.address); }

void layout(auto& field, Is<KernelSection> auto& kernel) {
  auto& launch = kernel.launch;
  field(launch.name, launch.mangled_name, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y,
        launch.block.z, launch.warp_size, launch.registers, launch.static_shared, launch.dynamic_shared,
        launch.carveout_percent, launch.stream, launch.notes, kernel.sites_offset, kernel.frame_offsets, kernel.runs);
  if (field.has_more()) field(launch.cluster.x, launch.cluster.y, launch.cluster.z);
  if (field.has_more()) field(launch.code_size);
  if (field.has_more()) field(launch.ranges, launch.pointers);
}

void layout(auto& field, Is<WarpRun> auto& run) { field(run.first, run.last, run.frame); }
void layout(auto& field, Is<Allocation> auto& allocation) { field(allocation.base, allocation.size, allocation.name); }
void layout(auto& field, Is<Free> auto& free) { field(free.base); }
void layout(auto& field, Is<MemoryCopy> auto& copy) { field(copy.direction, copy.destination, copy.source, copy.size); }
void layout(auto& field, Is<MemorySet> auto& set) { field(set.base, set.size); }
void layout(auto& field, Is<IndexEntry> auto& entry) { field(entry.tag, entry.offset); }

constexpr Kind last_of(Kind) { return kLastKind; }
constexpr Space last_of(Space) { return Space::Remote; }
constexpr CacheLevel last_of(CacheLevel) { return CacheLevel::Uncached; }
constexpr Priority last_of(Priority) { return Priority::NoAllocate; }
constexpr Direction last_of(Direction) { return Direction::DeviceToDevice; }

template <typename Value>
concept Number = std::integral<Value> || std::is_enum_v<Value>;

class FieldWriter {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  static bool has_more() { return true; }

  template <typename Value>
  static std::string content_of(const Value& value) {
    FieldWriter writer;
    layout(writer, value);
    return std::move(writer.out_.bytes);
  }

  template <typename Value>
  static std::string content_of(std::span<const Value> list) {
    FieldWriter writer;
    writer.put_list(list);
    return std::move(writer.out_.bytes);
  }

 private:
  template <typename Value>
  void put(const Value& value) {
    if constexpr (Number<Value>) {
      out_.number(static_cast<std::uint64_t>(value));
    } else {
      out_.text(content_of(value));
    }
  }

  void put(const std::string& text) { out_.text(text); }
  void put(const std::optional<std::uint32_t>& value) { out_.number(value ? std::uint64_t{*value} + 1 : 0); }

  void put(std::int32_t value) { out_.number(zigzag(std::int64_t{value})); }
  void put(const std::optional<TensorShape>& tensor) { put(tensor.value_or(TensorShape{})); }

  template <typename Value, std::size_t Count>
  void put(const std::array<Value, Count>& values) {
    for (const Value& value : values) put(value);
  }

  template <typename Value>
  void put(const std::vector<Value>& list) {
    put_list(std::span(list));
  }

  template <typename Value>
  void put_list(std::span<const Value> list) {
    out_.number(list.size());
    for (const Value& value : list) put(value);
  }

  ByteWriter out_;
};

class FieldReader {
 public:
  explicit FieldReader(std::string_view content) : in_(content) {}

  void operator()(auto&... values) { (get(values), ...); }
  bool has_more() const { return !in_.done(); }

  static void read(std::string_view content, auto& value) {
    FieldReader reader(content);
    layout(reader, value);
  }

 private:
  template <typename Value>
  void get(Value& value) {
    if constexpr (std::integral<Value>) {
      value = in_.number<Value>();
    } else if constexpr (std::is_enum_v<Value>) {
      value = static_cast<Value>(in_.number(static_cast<std::uint64_t>(last_of(value))));
    } else {
      read(in_.text(), value);
    }
  }

  void get(std::string& text) { text = in_.text(); }

  void get(std::optional<std::uint32_t>& value) {
    if (const std::uint64_t number = in_.number(std::uint64_t{1} << 32)) value = number - 1;
  }

  void get(std::int32_t& value) { value = static_cast<std::int32_t>(unzigzag(in_.number<std::uint32_t>())); }
  void get(std::optional<TensorShape>& tensor) { get(tensor.emplace()); }

  template <typename Value, std::size_t Count>
  void get(std::array<Value, Count>& values) {
    for (Value& value : values) get(value);
  }

  template <typename Value>
  void get(std::vector<Value>& list) {
    const std::uint64_t most = Is<Value, InstructionMix> ? kMostMixes
                               : Is<Value, Site> || Is<Value, std::string> || Is<Value, Pointer>
                                   ? KernelBuilder::kMostSites
                                   : 1U << 25;
    for (std::uint64_t count = in_.number(most); count > 0; --count) get(list.emplace_back());
  }

  ByteReader in_;
};

}  // namespace

std::string encode(const Device& device) { return FieldWriter::content_of(device); }
std::string encode(std::span<const Site> sites) { return FieldWriter::content_of(sites); }
std::string encode(const KernelSection& kernel) { return FieldWriter::content_of(kernel); }
std::string encode(const Allocation& allocation) { return FieldWriter::content_of(allocation); }
std::string encode(const Free& free) { return FieldWriter::content_of(free); }
std::string encode(const MemoryCopy& copy) { return FieldWriter::content_of(copy); }
std::string encode(const MemorySet& set) { return FieldWriter::content_of(set); }
std::string encode(std::span<const IndexEntry> index) { return FieldWriter::content_of(index); }

void decode(std::string_view content, Device& device) { FieldReader::read(content, device); }
void decode(std::string_view content, KernelSection& kernel) { FieldReader::read(content, kernel); }
void decode(std::string_view content, Allocation& allocation) { FieldReader::read(content, allocation); }
void decode(std::string_view content, Free& free) { FieldReader::read(content, free); }
void decode(std::string_view content, MemoryCopy& copy) { FieldReader::read(content, copy); }
void decode(std::string_view content, MemorySet& set) { FieldReader::read(content, set); }
void decode(std::string_view content, std::vector<IndexEntry>& index) { FieldReader{content}(index); }

void decode(std::string_view content, std::vector<Site>& sites) {
  FieldReader{content}(sites);
  check_sites(sites);
}

void check_sites(std::span<const Site> sites) {
  for (const Site& site : sites) {
    if (has_lanes(site.kind) && (site.space == Space::None || site.width == 0 || site.width > kWidestAccess)) {
      reject("the {} at pc {:#x} needs a space, and a width of 1 to {}", name_of(site.kind), site.pc, kWidestAccess);
    }
    if (site.mixes.size() > kMostMixes)
      reject("the {} at pc {:#x} has over {} mixes", name_of(site.kind), site.pc, kMostMixes);
    if (!has_box(site.kind)) continue;
    const std::string fault = site.tensor ? site.tensor->fault() : "it has no tensor";
    if (!fault.empty()) reject("the {} at pc {:#x} cannot be: {}", name_of(site.kind), site.pc, fault);
  }
}

bool needs_hopper_features(const Launch& launch, std::span<const Site> sites) {
  return launch.cluster.count() > 1 || std::ranges::any_of(sites, [](const Site& site) {
           return site.kind >= Kind::TensorLoad || site.space == Space::Remote;
         });
}

}  // namespace warpline::wlt
