#include <elf.h>
#include <gmock/gmock.h>

#include <cstddef>

#include "sim/machine/loading/module.h"
#include "tests/machine/short_listing.h"
#include "tests/support/workspace.h"

namespace warpline::machine {
namespace {

// A kernel "k" of one instruction, and a variable that holds its address.
struct SmallCubin {
  enum Section : std::uint16_t { kNames, kSymbols, kText, kGlobals, kInfo, kRelocations, kSections };

  SmallCubin() {
    sections[kNames] = {.sh_type = SHT_STRTAB, .sh_offset = offsetof(SmallCubin, names), .sh_size = sizeof names};
    sections[kSymbols] = {.sh_type = SHT_SYMTAB, .sh_offset = offsetof(SmallCubin, symbols), .sh_size = sizeof symbols};
    sections[kText] = {.sh_name = 1, .sh_type = SHT_NOBITS, .sh_size = 16};
    sections[kGlobals] = {.sh_name = 9, .sh_type = SHT_NOBITS, .sh_size = 8};
    sections[kInfo] = {.sh_name = 20, .sh_offset = offsetof(SmallCubin, registers), .sh_size = sizeof registers};
    sections[kRelocations] = {.sh_type = SHT_REL,
                              .sh_offset = offsetof(SmallCubin, relocation),
                              .sh_size = sizeof relocation,
                              .sh_info = kGlobals};
  }

  std::string bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

  Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3}, .e_shoff = sizeof header, .e_shnum = kSections};
  Elf64_Shdr sections[kSections]{};
  Elf64_Sym symbols[3] = {{},
                          {.st_name = 7, .st_info = STT_FUNC, .st_shndx = kText},
                          {.st_name = 13, .st_info = STT_OBJECT, .st_shndx = kGlobals, .st_size = 8}};
  Elf64_Rel relocation = {.r_info = ELF64_R_INFO(1, 2)};
  std::uint32_t registers[3] = {0x0008'2f04, 1, 24};  // an attribute, its symbol and its value
  char names[36] = "\0.text.k\0.nv.global\0.nv.info";
};

class Loading : public testing::Test {
 protected:
  KernelFacts load(const SmallCubin& cubin) {
    Module module(cubin.bytes(), 90, memory_,
                  [](std::string_view, std::string_view) { return parse_sass_section(test::listing_of("EXIT")); });
    const Address entry = module.program_of("k").entry;
    const Region& variable = *memory_.find(module.variables().at("global").address);
    EXPECT_EQ(read_binary<Address>({reinterpret_cast<const char*>(variable.bytes), variable.size}, 0), entry);
    return module.cubin().facts_of("k");
  }

  template <typename Damage>
  std::string failure_after(Damage damage) {
    SmallCubin cubin;
    damage(cubin);
    return test::error_of([&] { load(cubin); });
  }

  DeviceMemory memory_;
};

TEST_F(Loading, LinksAVariableAndReadsAKernelsFacts) { EXPECT_EQ(load({}).registers, 24); }

TEST_F(Loading, RefusesAnIndexOrACountOutOfRange) {
  const auto is_damaged = testing::HasSubstr("is damaged");
  EXPECT_THAT(failure_after([](SmallCubin& cubin) { cubin.symbols[2].st_shndx = 99; }), is_damaged);
  EXPECT_THAT(failure_after([](SmallCubin& cubin) { cubin.sections[SmallCubin::kRelocations].sh_info = 99; }),
              is_damaged);
  EXPECT_THAT(failure_after([](SmallCubin& cubin) { cubin.relocation.r_info = ELF64_R_INFO(99, 2); }), is_damaged);
  EXPECT_THAT(failure_after([](SmallCubin& cubin) { cubin.registers[1] = 99; }), is_damaged);
  EXPECT_THAT(failure_after([](SmallCubin& cubin) { cubin.registers[2] = 1 << 30; }), is_damaged);
}

TEST_F(Loading, RefusesAKernelThatStartsAtNoInstruction) {
  const auto has_no_code = testing::HasSubstr("no machine code for k");
  EXPECT_THAT(failure_after([](SmallCubin& cubin) { cubin.symbols[1].st_value = 16; }), has_no_code);
  EXPECT_THAT(failure_after([](SmallCubin& cubin) { cubin.symbols[1].st_shndx = 0; }), has_no_code);
}

TEST(KernelParameters, EndWithTheOneThatReachesFarthest) {
  EXPECT_EQ((KernelFacts{.parameters = {{0, 64}, {8, 4}}}).parameter_bytes(), 64);
}

}  // namespace
}  // namespace warpline::machine
