#include "sim/machine/loading/cubin.h"

#include <elf.h>

#include <algorithm>
#include <string>

#include "sim/machine/decoding/operands.h"

namespace warpline::machine {
namespace {

// The attributes in the sections named .nv.info.
enum Attribute : std::uint8_t {
  kMostThreads = 0x05,
  kParameterBank = 0x0a,
  kLeastStack = 0x12,
  kParameter = 0x17,
  kRegisters = 0x2f,
  kClusterShape = 0x3d,
  kLargeParameter = 0x45,
};

template <typename Visit>
void for_each_attribute(std::string_view bytes, Visit visit) {
  struct Header {
    std::uint8_t format;
    Attribute attribute;
    std::uint16_t size;  // or a small value
  };
  constexpr std::uint8_t kHasPayload = 4;
  for (std::size_t at = 0; at < bytes.size();) {
    const auto header = read_binary<Header>(bytes, at);
    const std::string_view payload = bytes.substr(at + sizeof header, header.format == kHasPayload ? header.size : 0);
    visit(header.attribute, [&](unsigned word) { return read_binary<std::uint32_t>(payload, 0, word); });
    at += sizeof header + payload.size();
  }
}

std::string_view string_at(std::string_view table, std::uint64_t offset) {
  table.remove_prefix(std::min<std::uint64_t>(offset, table.size()));
  return table.substr(0, table.find('\0'));
}

Cubin::Symbol symbol_from(const Elf64_Sym& entry, std::string_view names) {
  using Kind = Cubin::Symbol::Kind;
  constexpr unsigned kManaged = 4;
  const unsigned type = ELF64_ST_TYPE(entry.st_info);
  const Kind kind = type == STT_FUNC ? Kind::Function : type == STT_OBJECT ? Kind::Variable : Kind::Other;
  return {string_at(names, entry.st_name),
          kind,
          entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : 0U,
          entry.st_value,
          entry.st_size,
          (entry.st_other & kManaged) != 0};
}

}  // namespace

Bytes KernelFacts::parameter_bytes() const {
  Bytes end = 0;
  for (const auto& [offset, size] : parameters) end = std::max(end, Bytes{offset} + size);
  return end;
}

Cubin::Cubin(std::string_view bytes) {
  const auto file = read_binary<Elf64_Ehdr>(bytes, 0);
  const auto header = [&](std::size_t index) { return read_binary<Elf64_Shdr>(bytes, file.e_shoff, index); };
  const auto contents = [&](const Elf64_Shdr& section) {
    return section.sh_type == SHT_NOBITS
               ? ""
               : bytes.substr(std::min<std::uint64_t>(section.sh_offset, bytes.size()), section.sh_size);
  };
  if (!bytes.starts_with(ELFMAG)) fail("the program's machine code is not a cubin; build it again");
  flags_ = file.e_flags;
  // With 65,280 sections or more, the first one holds the count.
  const std::size_t count = file.e_shnum != 0 ? file.e_shnum : header(0).sh_size;
  const std::string_view names = contents(header(file.e_shstrndx));
  for (std::size_t index = 0; index < count; ++index) {
    const Elf64_Shdr section = header(index);
    const std::string_view table = contents(section);
    // Tables that overlap could otherwise list far more than the file holds.
    if ((symbols_.size() + relocations_.size()) * sizeof(Elf64_Rel) > bytes.size()) refuse_damaged_code();
    sections_.push_back({string_at(names, section.sh_name), table, section.sh_size});
    for (std::size_t i = 0; section.sh_type == SHT_SYMTAB && i < table.size() / sizeof(Elf64_Sym); ++i) {
      symbols_.push_back(symbol_from(read_binary<Elf64_Sym>(table, 0, i), contents(header(section.sh_link))));
    }
    if (section.sh_type != SHT_REL && section.sh_type != SHT_RELA) continue;
    const bool adds = section.sh_type == SHT_RELA;
    for (std::size_t at = 0; at < table.size(); at += adds ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
      const auto entry = read_binary<Elf64_Rel>(table, at);
      relocations_.push_back({section.sh_info, entry.r_offset, static_cast<std::uint32_t>(ELF64_R_SYM(entry.r_info)),
                              static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info))});
      if (adds) relocations_.back().addend = read_binary<Elf64_Rela>(table, at).r_addend;
    }
  }
}

const Cubin::Section& Cubin::section(std::string_view name) const {
  static constexpr Section kNone;
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? kNone : *found;
}

// CUDA 13 moved it from the header's flags into a note.
unsigned Cubin::source_architecture() const {
  constexpr std::uint64_t kPlaceInNote = 26;
  const std::string_view note = section(".note.nv.cuinfo").bytes;
  return note.empty() ? flags_ >> 16 & 0xff : read_binary<std::uint16_t>(note, kPlaceInNote);
}

KernelFacts Cubin::facts_of(std::string_view kernel) const {
  const std::string name(kernel);
  KernelFacts facts{.shared = section(".nv.shared." + name).size};
  for_each_attribute(section(".nv.info").bytes, [&](Attribute attribute, auto word) {
    if (attribute != kRegisters && attribute != kLeastStack) return;
    if (word(0) >= symbols_.size()) refuse_damaged_code();
    if (symbols_[word(0)].name != kernel) return;
    if (attribute == kRegisters) facts.registers = word(1);
    // All ones stands for recursion.
    if (attribute == kLeastStack && word(1) != ~0U) facts.stack = word(1);
  });
  for_each_attribute(section(".nv.info." + name).bytes, [&](Attribute attribute, auto word) {
    if (attribute == kParameterBank) facts.parameters_at = word(1) & 0xffff;
    if (attribute == kParameter) facts.parameters.push_back({word(1) >> 16, word(2) >> 18});
    if (attribute == kLargeParameter) facts.parameters.push_back({word(1) >> 16, word(2) & 0xffff});
    if (attribute == kMostThreads) facts.most_threads = Dim3{word(0), word(1), word(2)}.count();
    if (attribute == kClusterShape) facts.cluster = Dim3{word(0), word(1), word(2)};
  });
  constexpr Bytes kMostShared = 16 * kMiB;  // that an address can reach
  if (facts.registers > kOrdinaryRegisters || facts.shared > kMostShared) refuse_damaged_code();
  std::ranges::sort(facts.parameters, {}, &KernelFacts::Parameter::offset);
  return facts;
}

}  // namespace warpline::machine
