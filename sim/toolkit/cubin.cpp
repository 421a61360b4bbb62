#include "sim/toolkit/cubin.h"

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/process/process.h"

namespace warpline {
namespace {

template <typename Entry>
std::optional<Entry> elf_entry(std::string_view bytes, std::uint64_t table, std::uint64_t index) {
  if (table > bytes.size() || index >= (bytes.size() - table) / sizeof(Entry)) return std::nullopt;
  Entry entry{};
  std::memcpy(&entry, bytes.data() + table + index * sizeof(Entry), sizeof(Entry));
  return entry;
}

}  // namespace

std::map<std::string, std::size_t> cubin_functions(std::string_view cubin) {
  std::map<std::string, std::size_t> functions;
  const auto header = elf_entry<Elf64_Ehdr>(cubin, 0, 0);
  if (!header || !cubin.starts_with(ELFMAG)) return functions;
  // With 65,280 sections or more, the header's count is 0.
  for (std::size_t i = 0; i < header->e_shnum || header->e_shnum == 0; ++i) {
    const auto section = elf_entry<Elf64_Shdr>(cubin, header->e_shoff, i);
    if (!section) break;
    if (section->sh_type != SHT_SYMTAB) continue;
    const auto names = elf_entry<Elf64_Shdr>(cubin, header->e_shoff, section->sh_link);
    for (std::size_t index = 0; names && index < section->sh_size / sizeof(Elf64_Sym); ++index) {
      const auto symbol = elf_entry<Elf64_Sym>(cubin, section->sh_offset, index);
      if (!symbol || names->sh_offset + symbol->st_name >= cubin.size()) break;
      const std::string_view name = cubin.substr(names->sh_offset + symbol->st_name);
      if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) functions.emplace(name.substr(0, name.find('\0')), index);
    }
    break;
  }
  return functions;
}

std::string disassemble(const std::filesystem::path& cubin, std::size_t function) {
  const auto nvdisasm = find_cuda_tool("nvdisasm");
  if (!nvdisasm) fail("nvdisasm was not found; put the CUDA toolkit's bin folder on the PATH");
  ProcessResult result =
      run_and_collect({*nvdisasm, "-c", "-gi", "-hex", "-ndf", "-fun", std::to_string(function), cubin.string()});
  if (result.status != 0) fail("nvdisasm failed: {}", shorten(trim(result.output), 200));
  return std::move(result.output);
}

}  // namespace warpline
