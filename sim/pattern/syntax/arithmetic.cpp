#include "sim/pattern/syntax/arithmetic.h"

namespace warpline::pattern {
namespace {

struct FoldOne {
  template <Operator kOp, typename T>
  static std::uint64_t run(std::uint64_t a, std::uint64_t b) {
    return apply<kOp>(static_cast<T>(a), static_cast<T>(b));
  }
};

}  // namespace

std::uint64_t fold(Operator op, Scalar type, std::uint64_t a, std::uint64_t b) {
  return dispatch<FoldOne>(op, type, a, b);
}

}  // namespace warpline::pattern
