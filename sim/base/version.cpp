#include "sim/base/version.h"

namespace warpline {

std::string_view version() { return WARPLINE_VERSION; }

}  // namespace warpline
