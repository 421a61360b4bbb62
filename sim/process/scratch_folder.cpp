#include "sim/process/scratch_folder.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "sim/base/error.h"

namespace warpline {

ScratchFolder::ScratchFolder() {
  std::string name = (std::filesystem::temp_directory_path() / "warpline-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) fail("cannot make {} ({}); set TMPDIR", name, std::strerror(errno));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace warpline
