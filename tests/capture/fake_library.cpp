#include "tests/capture/fake_library.h"

#include <elf.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "sim/base/error.h"

namespace warpline::test {
namespace {

// Only the size of its code matters, since a fake listing stands for it.
std::string cubin_holding(const std::string& kernel, std::size_t instructions = 0) {
  constexpr std::string_view kPrefix = ".text.";
  struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    Elf64_Sym symbols[2];
  } elf{};
  const std::string names = '\0' + std::string(kPrefix) + kernel + '\0';
  elf.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3}, .e_shoff = sizeof elf.header, .e_shnum = 3};
  elf.sections[0] = {.sh_type = SHT_STRTAB, .sh_offset = sizeof elf, .sh_size = names.size()};
  elf.sections[1] = {
      .sh_type = SHT_SYMTAB, .sh_offset = sizeof elf - sizeof elf.symbols, .sh_size = sizeof elf.symbols};
  elf.sections[2] = {.sh_name = 1, .sh_type = SHT_NOBITS, .sh_size = 16 * instructions};
  elf.symbols[1] = {.st_name = 1 + kPrefix.size(), .st_info = STT_FUNC, .st_shndx = 2};
  return std::string(reinterpret_cast<const char*>(&elf), sizeof elf) + names;
}

}  // namespace

FakeLibrary::FakeLibrary(const CaptureServer& server, std::string_view program)
    : socket_(socket(AF_UNIX, SOCK_STREAM, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  server.socket_path().copy(address.sun_path, sizeof address.sun_path - 1);
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) fail("cannot connect");
  send(wire::Type::Hello, program);
}

void FakeLibrary::send(wire::Type type, std::string_view bytes) const {
  const wire::Header header{type, static_cast<std::uint32_t>(bytes.size())};
  const std::string message = std::string(reinterpret_cast<const char*>(&header), sizeof header).append(bytes);
  ::send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL);
}

bool FakeLibrary::ask(std::string_view kernel, wire::Type question) const {
  send(question, kernel);
  char answer = 0;
  return read(socket_.get(), &answer, 1) == 1 && answer == 1;
}

void FakeLibrary::begin(const std::string& kernel, wire::Launch launch) const {
  send_fields(wire::Type::Module, wire::Module{launch.module}, cubin_holding(kernel));
  send_fields(wire::Type::Launch, launch, kernel);
}

void FakeLibrary::begin(const std::string& kernel, std::uint64_t grid, std::uint32_t blocks) const {
  begin(kernel, {.module = std::hash<std::string>{}(kernel),
                 .first_pc = kFirstPc,
                 .key = wire::launch_key(0, grid),
                 .grid = {blocks, 1, 1},
                 .block = {32, 1, 1},
                 .registers = 16,
                 .carveout_percent = -1});
}

std::size_t FakeLibrary::offer(const FakeOffer& offer) const {
  constexpr int kCapabilityMajor = 75;
  wire::Device device{.name = "fake"};
  device.attributes[kCapabilityMajor] = 9;
  send_fields(wire::Type::Device, device);
  send_fields(wire::Type::Module, wire::Module{}, cubin_holding("k", offer.instructions));
  const wire::Launch launch{
      .first_pc = kFirstPc, .grid = {1, 1, 1}, .block = {32, 1, 1}, .registers = 16, .carveout_percent = -1};
  send_fields(wire::Type::Offer,
              wire::Offer{launch, 4096, static_cast<std::uint32_t>(offer.parameters.size()), 1, 0, offer.is_in_graph},
              offer.parameters + "k");
  std::size_t pages = 0;
  for (wire::Question question{}; recv(socket_.get(), &question, sizeof question, MSG_WAITALL) == sizeof question &&
                                  question.about == wire::Question::About::Memory;
       ++pages) {
    const std::uint64_t first = question.address / wire::kPageBytes * wire::kPageBytes;
    const bool exists = first - kFakeMemory < offer.memory.size();
    const std::string page = exists ? offer.memory.substr(first - kFakeMemory, wire::kPageBytes) : "";
    send_fields(wire::Type::Answer, wire::Range{first, page.size()}, page);
  }
  send_fields(wire::Type::Launch, launch, "k");
  return pages;
}

void FakeLibrary::send_requests(const std::vector<FakeRequest>& requests) const {
  using Word = std::uint64_t;
  std::vector<Word> words;
  for (const FakeRequest& request : requests) {
    words.push_back(request.mask | static_cast<Word>(request.hook) << wire::kHookShift |
                    Word{!request.listed.empty()} << wire::kListedShift | Word{request.size} << wire::kSizeShift |
                    Word{request.access} << wire::kAccessShift);
    words.push_back(kFirstPc + request.offset);
    words.push_back(request.block | request.grid << wire::kGridShift);
    for (const Word value : request.listed.empty() ? std::vector{request.first, request.step} : request.listed) {
      words.push_back(value & ~wire::kLapBit);
    }
  }
  send(wire::Type::Requests, {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)});
}

void FakeLibrary::hang_up() const {
  shutdown(socket_.get(), SHUT_WR);
  char unsent = 0;
  recv(socket_.get(), &unsent, 1, 0);
}

void FakeLibrary::launch(const std::string& kernel) const {
  if (!ask(kernel)) return;
  begin(kernel);
  send_requests({{.hook = wire::Hook::Exit}});
  send_fields(wire::Type::LaunchEnd, wire::LaunchEnd{});
}

std::string fake_listing(const std::vector<std::string>& lines) {
  std::string listing = "\t.section\t.text.k,\"ax\",@progbits\n";
  unsigned offset = 0;
  for (const std::string& line : lines) {
    if (line.ends_with(':') || line.starts_with("//")) {
      listing += line + '\n';
      continue;
    }
    const std::size_t raises = line.find(" +");
    const std::size_t waits = line.find(" ?");
    std::uint64_t control = static_cast<std::uint64_t>(raises == std::string::npos ? 7 : line[raises + 2] - '0') << 46;
    if (waits != std::string::npos) control |= std::uint64_t{1} << (52 + line[waits + 2] - '0');
    listing += fmt::format("  /*{:04x}*/  {} ;  /* 0x0 */\n  /* {:#018x} */\n", offset,
                           line.substr(0, std::min(raises, waits)), control);
    offset += 16;
  }
  return listing;
}

CaptureOptions options_with_listing(std::string listing) {
  return {
      .disassembler = [listing = std::move(listing)](const std::filesystem::path&, std::size_t) { return listing; }};
}

}  // namespace warpline::test
