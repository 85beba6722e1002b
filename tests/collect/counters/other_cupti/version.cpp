// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) int cuptiGetVersion(unsigned* version) {
  *version = 990200;
  return 0;
}
