// Only the mark of AddressSanitizer's runtime, so that the test needs no libasan.
extern "C" __attribute__((visibility("default"))) void start_sanitizer() __asm__("__asan_init");
void start_sanitizer() {}
