#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/explain/fixes/loop_form.h"
#include "sim/stream/kernel.h"

namespace warpline {

struct Declaration {
  std::string type;                     // of an element; empty unless it is one of CUDA's own
  Bytes element = 0;                    // its size, or 0
  std::vector<std::string> dimensions;  // as they are written
  std::optional<std::uint64_t> last_dimension;
  Space space = Space::Global;
  std::string location;  // "file.cu:12"
};

// What the text of a kernel adds to its addresses, so that advice can speak of the user's own loops and types. It only
// skims that text, and says nothing where it cannot tell.
class SourceCode {
 public:
  // Files are also looked for beside `input`.
  SourceCode(const Kernel& kernel, const std::filesystem::path& input);

  bool has(const Site& site) const { return !lines_above(site).empty(); }

  // The line of the innermost loop round the site, or 0.
  std::uint32_t loop_around(const Site& site) const;

  // Of that loop; none if the source does not show one.
  std::optional<LoopForm> form_of_loop_around(const Site& site) const;

  // Whether the site's line assigns something other than a plain variable.
  bool stores_a_formula(const Site& site) const;

  // The words of the site's line, or of its own text if the file is missing, with a space round each.
  std::string spaced_line(const Site& site) const;

  // Whether the function round the site has a statement with one of threadIdx and blockIdx, and not the other.
  bool parts_thread_from_block(const Site& site) const;

  // Whether it has one with blockIdx and no blockDim to go with it.
  bool has_constant_for_block_size(const Site& site) const;

  // The nearest above the site.
  std::optional<Declaration> declaration_of(std::string_view array, const Site& site) const;

  // The arrays of the site's own space, shared or constant, that its text names.
  std::vector<std::string> arrays_at(const Site& site) const;

 private:
  using Words = std::vector<std::string>;

  // In the function round the site.
  bool has_statement(const Site& site, bool (*is_such)(const Words&)) const;

  // With the site's own line last.
  std::span<const Words> lines_above(const Site& site) const;

  std::map<std::string, std::vector<Words>> files_;
};

}  // namespace warpline
