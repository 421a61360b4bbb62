#pragma once

#include "sim/base/json.h"
#include "sim/config/config.h"

namespace warpline {

// Every key, by section. load_config() reads it back to the same values.
Json config_json(const Config& config);

// Sets the keys of an object, nested ({"l1": {"size": ...}}) or dotted ({"l1.size": ...}). Skips "extends".
void apply_json(Config& config, const Json& object);

}  // namespace warpline
