#include <array>

#include "sim/trace/store/packed_record.h"
#include "sim/trace/store/section_file.h"
#include "sim/trace/wlt/format.h"
#include "sim/trace/wlt/reader.h"
#include "tests/fuzz/fuzz_input.h"

namespace warpline {
namespace {

constexpr Bytes kSectionSpacing = 512;

std::string small_frame() {
  Frame frame;
  const std::array<Address, 3> listed = {64, 4096, 8};
  pack_record({.mask = 7, .wait_memory = 1, .layout = Layout::Listed}, listed, frame.records);
  pack_record({.mask = 255, .base = 256, .stride = 4, .row_stride = 64, .row_shift = 2}, {}, frame.records);
  pack_record({.base = 512, .site = 1, .operand = 64}, {}, frame.records);
  frame.pieces = {{warp_key(1, 1), 0, static_cast<std::uint32_t>(frame.records.size())}};
  return encode_frame(frame);
}

// Checksums would stop nearly every input at the door, so `changes` is laid over the contents of a valid file's
// sections before they are sealed.
std::string file_with_changes(std::string_view changes) {
  const std::vector<Site> sites = {{.space = Space::Global, .width = 4}, {.kind = Kind::BulkLoad}};
  const wlt::KernelSection kernel{{.grid = {2}, .block = {64}, .notes = {"note"}},
                                  2 * kSectionSpacing,
                                  {kSectionSpacing},
                                  {{warp_key(1, 0), warp_key(1, 1), 0}}};
  const std::vector<wlt::IndexEntry> index = {{std::string(wlt::kKernelTag), 3 * kSectionSpacing},
                                              {std::string(wlt::kCopyTag), 4 * kSectionSpacing}};
  std::pair<std::string_view, std::string> sections[] = {{kFrameTag, small_frame()},
                                                         {wlt::kSitesTag, wlt::encode(sites)},
                                                         {wlt::kKernelTag, wlt::encode(kernel)},
                                                         {wlt::kCopyTag, wlt::encode(MemoryCopy{})},
                                                         {wlt::kIndexTag, wlt::encode(index)}};
  // Three bytes a change: the section and whether to insert, the position, and the new byte.
  for (changes = changes.substr(0, 300); changes.size() >= 3; changes.remove_prefix(3)) {
    std::string& content = sections[(changes[0] & 0x7F) % std::size(sections)].second;
    content.replace(static_cast<unsigned char>(changes[1]) % content.size(), (changes[0] & 0x80) == 0 ? 1 : 0, 1,
                    changes[2]);
  }
  ByteWriter file{std::string(wlt::kMagic)};
  file.fixed(wlt::kVersion);
  file.fixed(~wlt::kVersion);
  for (const auto& [tag, content] : sections) {
    file.bytes.resize(round_up(file.bytes.size(), kSectionSpacing));
    file.bytes += make_section(tag, content, 1);
  }
  file.fixed(Bytes{std::size(sections) * kSectionSpacing});
  return file.bytes.append(wlt::kMagic);
}

}  // namespace
}  // namespace warpline

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpline;
  const std::string_view bytes = test::fuzzed_bytes(data, size);
  const std::string path = test::fuzzed_file(wlt::starts_trace(bytes) ? std::string(bytes) : file_with_changes(bytes));
  return test::read_fuzzed_source([&] { return wlt::open_trace(File::open(path), {.salvage = size % 2 == 0}); });
}
