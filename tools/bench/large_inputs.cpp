#include "tools/bench/large_inputs.h"

#include <fmt/format.h>

#include "sim/base/hash.h"
#include "sim/input/open_input.h"
#include "sim/output/output_file.h"
#include "sim/stream/clusters.h"
#include "sim/trace/wlt/writer.h"

namespace warpline::bench {
namespace {

void add_first_cluster(wlt::Writer& writer, const Kernel& kernel) {
  const Launch& launch = kernel.launch();
  wlt::KernelWriter copy(writer);
  const auto cursor = kernel.cursor();
  Chunk chunk;
  for (std::uint32_t member = 0; member < launch.cluster.count(); ++member) {
    const std::uint64_t block = block_in_cluster(launch, 0, member);
    cursor->start(block);
    for (std::uint32_t warp = 0; warp < launch.warps_per_block(); ++warp) {
      while (cursor->next(warp, chunk)) copy.add(block, warp, chunk);
    }
  }
  copy.finish(launch, kernel.sites());
}

}  // namespace

void write_large_text_trace(const std::filesystem::path& path) {
  constexpr unsigned kBlocks = 1056;
  constexpr unsigned kWarps = 8;
  constexpr unsigned kLoads = 5000;
  constexpr std::uint32_t kLinesInAGibibyte = 1 << 23;
  OutputFile file(path);
  file.write(fmt::format(
      "-kernel name = gather\n-kernel id = 1\n-grid dim = ({},1,1)\n-block dim = ({},1,1)\n-shmem = 0\n-nregs = 24\n"
      "-binary version = 90\n-accelsim tracer version = 4\n\n",
      kBlocks, kWarps * 32));
  std::uint64_t drawn = 0;
  for (unsigned block = 0; block < kBlocks; ++block) {
    std::string text = fmt::format("#BEGIN_TB\nthread block = {},0,0\n", block);
    for (unsigned warp = 0; warp < kWarps; ++warp) {
      text += fmt::format("warp = {}\ninsts = {}\n", warp, kLoads + 1);
      for (unsigned load = 0; load < kLoads; ++load) {
        text += fmt::format("0010 ffffffff 1 R4 LDG.E 1 R2 4 1 0x7f00{:08x} 4\n",
                            pick(scramble(++drawn), kLinesInAGibibyte) * 128);
      }
      text += "0020 ffffffff 0 EXIT 0 0\n";
    }
    file.write(text + "#END_TB\n");
  }
  file.commit();
}

void write_repeated_program(const std::filesystem::path& model, std::size_t launches,
                            const std::filesystem::path& path) {
  OutputFile file(path);
  wlt::Writer writer([&](std::string_view bytes) { file.write(bytes); });
  const auto source = open_input(model);
  std::vector<KernelPtr> kernels;
  while (const std::optional<Event> event = source->next()) {
    if (const auto* kernel = std::get_if<KernelPtr>(&*event)) kernels.push_back(*kernel);
    if (std::holds_alternative<Allocation>(*event)) writer.add(*event);
  }
  for (std::size_t launch = 0; launch < launches; ++launch)
    add_first_cluster(writer, *kernels.at(launch % kernels.size()));
  writer.finish();
  file.commit();
}

}  // namespace warpline::bench
