#include "cuda/more_driver.h"

namespace warpglass::cuda {
namespace {

MoreDriver open_more_driver() {
  MoreDriver functions{};
  WARPGLASS_MORE_FUNCTIONS(WARPGLASS_FIND_IN_DRIVER)
  return functions;
}

}  // namespace

const MoreDriver& more_driver() {
  static const MoreDriver functions = open_more_driver();
  return functions;
}

}  // namespace warpglass::cuda
