// A library that ships its own CUPTI, as PyTorch does.
extern "C" int cuptiGetVersion(unsigned* version);  // NOLINT(readability-identifier-naming)

extern "C" __attribute__((visibility("default"))) unsigned version_of_its_cupti() {
  unsigned version = 0;
  cuptiGetVersion(&version);
  return version;
}
