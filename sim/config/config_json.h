#pragma once

#include <set>
#include <string>

#include "sim/base/json.h"
#include "sim/config/config.h"

namespace warpline {

// Every key, by section. load_config() reads it back to the same values.
Json config_json(const Config& config);

// The same under an "extends", which supplies the keys that later releases add.
Json config_file_json(const Config& config);

// As config_json(), for the ids of saved results. It leaves out the newer keys while they have the values that keep the
// model as it was before them, so that adding a key changes no id.
Json config_identity_json(const Config& config);

// Sets the keys of an object, nested ({"l1": {"size": ...}}) or dotted ({"l1.size": ...}). Skips "extends".
// Returns the names of the keys that it set.
std::set<std::string> apply_json(Config& config, const Json& object);

}  // namespace warpline
