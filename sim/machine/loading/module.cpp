#include "sim/machine/loading/module.h"

#include <algorithm>
#include <cstring>

#include "sim/base/text.h"

namespace warpline::machine {
namespace {

// Code has addresses only so that it can be called: each section, and each function of the system, gets a range.
constexpr Address kCodeRange = Address{1} << 28;
constexpr Address kFirstCode = Address{1} << 46;
constexpr Address kFirstSystemCall = kFirstCode - kCodeRange;

constexpr std::string_view kTextPrefix = ".text.";
constexpr std::string_view kBankPrefix = ".nv.constant";

bool is_global(const Cubin::Section& section) { return section.name.starts_with(".nv.global"); }

void check_indices(const Cubin& cubin) {
  const std::size_t sections = cubin.sections().size();
  for (const Cubin::Symbol& symbol : cubin.symbols()) {
    if (symbol.section >= sections) refuse_damaged_code();
  }
  for (const Cubin::Relocation& relocation : cubin.relocations()) {
    if (relocation.section >= sections || relocation.symbol >= cubin.symbols().size()) refuse_damaged_code();
  }
}

}  // namespace

Module::Disassembler Module::from_listing(std::function<std::string(std::string_view cubin)> list) {
  struct Listing {
    std::string text;
    std::map<std::string_view, std::string_view> sections;
  };
  return [list = std::move(list), listing = std::make_shared<Listing>()](std::string_view cubin,
                                                                         std::string_view function) {
    if (listing->text.empty()) {
      listing->text = list(cubin);
      listing->sections = sass_sections(listing->text);
    }
    const auto section = listing->sections.find(function);
    return section != listing->sections.end() ? parse_sass_section(section->second, listing->text) : SassSection{};
  };
}

Module::Module(std::string cubin, unsigned architecture, DeviceMemory& memory, Disassembler disassembler,
               const VariableFinder& find_variable)
    : bytes_(std::move(cubin)),
      architecture_(architecture),
      memory_(memory),
      disassembler_(std::move(disassembler)),
      cubin_(bytes_),
      symbol_addresses_(cubin_.symbols().size()) {
  check_indices(cubin_);
  for (std::uint32_t section = 0; section < cubin_.sections().size(); ++section) place_bank(section);
  for (std::size_t index = 0; index < cubin_.symbols().size(); ++index) {
    const Cubin::Symbol& symbol = cubin_.symbols()[index];
    if (symbol.kind == Cubin::Symbol::Kind::Variable) place_variable(index, find_variable);
    if (symbol.kind == Cubin::Symbol::Kind::Function) {
      symbol_addresses_[index] =
          symbol.section == 0 ? kFirstSystemCall + index : kFirstCode + symbol.section * kCodeRange + symbol.offset;
    }
    if (symbol_addresses_[index] != 0) symbols_.emplace(symbol.name, symbol_addresses_[index]);
  }
  for (const Cubin::Relocation& relocation : cubin_.relocations()) relocate(relocation);
}

Module::~Module() {
  for (const Address base : allocations_) memory_.release(base);
}

const Region& Module::allocate(Bytes size, Region::Place place, const std::string& description) {
  const Region* region = memory_.allocate(std::max<Bytes>(size, 1), place, [=] { return description; });
  if (region == nullptr) fail("there is no room for {} ({}); make it smaller", description, format_size(size));
  allocations_.push_back(region->base);
  return *region;
}

void Module::place_bank(std::uint32_t index) {
  const Cubin::Section& section = cubin_.sections()[index];
  if (!section.name.starts_with(kBankPrefix) || section.name.substr(kBankPrefix.size()).starts_with('0')) return;
  const Region& bank = banks_[index] = allocate(section.size, Region::Place::Device, "constant memory");
  std::ranges::copy(section.bytes, reinterpret_cast<char*>(bank.bytes));
}

void Module::place_variable(std::size_t index, const VariableFinder& find_variable) {
  const Cubin::Symbol& symbol = cubin_.symbols()[index];
  const Cubin::Section& section = cubin_.sections()[symbol.section];
  const auto bank = banks_.find(symbol.section);
  if (bank != banks_.end()) {
    symbol_addresses_[index] = bank->second.base + symbol.offset;
  } else if (const auto found = is_global(section) && find_variable ? find_variable(symbol.name) : std::nullopt) {
    symbol_addresses_[index] = *found;
  } else if (is_global(section)) {
    const Region& region = allocate(symbol.size, symbol.is_managed ? Region::Place::Managed : Region::Place::Device,
                                    "the variable " + shorten(symbol.name, 60));
    if (symbol.offset < section.bytes.size()) {
      section.bytes.copy(reinterpret_cast<char*>(region.bytes), symbol.size, symbol.offset);
    }
    symbol_addresses_[index] = region.base;
  } else {
    return;
  }
  variables_.emplace(symbol.name, Variable{symbol_addresses_[index], symbol.size, bank != banks_.end()});
}

// The listing names the symbols that code refers to, so only data is patched.
void Module::relocate(const Cubin::Relocation& relocation) {
  constexpr std::uint32_t kAddress = 2;
  constexpr std::uint32_t kGenericAddress = 4;
  constexpr std::uint32_t kFunctionAddress = 35;
  Address place = 0;
  if (banks_.contains(relocation.section)) place = banks_[relocation.section].base + relocation.offset;
  const bool is_in_variable = is_global(cubin_.sections()[relocation.section]);
  for (std::size_t index = 0; is_in_variable && place == 0 && index < cubin_.symbols().size(); ++index) {
    const Cubin::Symbol& holder = cubin_.symbols()[index];
    if (holder.section == relocation.section && relocation.offset - holder.offset < holder.size) {
      place = symbol_addresses_[index] + relocation.offset - holder.offset;
    }
  }
  // A real GPU has linked the variables that it holds.
  if (!memory_.has_given(place)) return;
  const Region* region = memory_.find(place);
  const Address target = symbol_addresses_[relocation.symbol];
  const bool is_known =
      relocation.type == kAddress || relocation.type == kGenericAddress || relocation.type == kFunctionAddress;
  if (!is_known || target == 0 || region == nullptr || !region->holds(place, sizeof(Address))) {
    fail("the machine cannot link '{}' (a relocation of type {}); run the program on a GPU with 'warpline capture'",
         shorten(cubin_.symbols()[relocation.symbol].name, 60), relocation.type);
  }
  Address value = 0;
  std::memcpy(&value, region->at(place), sizeof value);
  value = target + relocation.addend.value_or(value);
  std::memcpy(region->at(place), &value, sizeof value);
}

Code* Module::code_at(Address address) {
  const Address index = (address - kFirstCode) / kCodeRange;
  if (index >= cubin_.sections().size() || !cubin_.sections()[index].name.starts_with(kTextPrefix)) return nullptr;
  std::unique_ptr<Code>& code = code_[index];
  if (code) return code.get();
  const Cubin::Section& section = cubin_.sections()[index];
  const std::string_view name = section.name.substr(kTextPrefix.size());
  SassSection listed = disassembler_(bytes_, name);
  if (listed.code.size() * kInstructionBytes != section.size) {
    fail(
        "nvdisasm listed {} of the {} instructions of {}; use the nvdisasm of the toolkit that built it, or a newer "
        "one",
        listed.code.size(), section.size / kInstructionBytes, shorten(name, 60));
  }
  code = std::make_unique<Code>(std::move(listed), kFirstCode + index * kCodeRange, architecture_, symbols_);
  return code.get();
}

std::string_view Module::system_call_at(Address address) const {
  const Address index = address - kFirstSystemCall;
  return index < cubin_.symbols().size() ? cubin_.symbols()[index].name : "";
}

Program Module::program_of(const std::string& kernel) {
  const auto entry = symbols_.find(kernel);
  const Code* code = entry != symbols_.end() ? code_at(entry->second) : nullptr;
  if (code == nullptr || code->at(entry->second) == nullptr)
    fail("the program has no machine code for {}; build it again", shorten(kernel, 60));
  Program program{.architecture = architecture_,
                  .entry = entry->second,
                  .code_at = [this](Address address) { return code_at(address); },
                  .system_call_at = [this](Address address) { return system_call_at(address); }};
  for (const auto& [index, region] : banks_) {
    // The name is ".nv.constant3" for a bank of the module, and ".nv.constant2.KERNEL" for one of a kernel.
    const std::string_view name = cubin_.sections()[index].name.substr(kBankPrefix.size());
    const unsigned number = name.empty() ? kBanks : name[0] - '0';
    if (number < kBanks && (name.size() == 1 || name.substr(1) == "." + kernel)) program.banks[number] = region;
  }
  return program;
}

}  // namespace warpline::machine
