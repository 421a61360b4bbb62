#pragma once

namespace warpline {

// Goes up whenever the same input and config give another result, so that a sweep never mixes two models' points.
constexpr unsigned kModelRevision = 9;

}  // namespace warpline
