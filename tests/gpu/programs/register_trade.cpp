#include "print_occupancy.h"

int main() {
  gpu_test::print_occupancy(gpu_test::kRegisterTrade, 384);
  gpu_test::run(gpu_test::kRegisterTrade, 20, 384, 5);
}
