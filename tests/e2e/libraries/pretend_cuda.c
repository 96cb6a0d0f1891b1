// Preloaded, this makes a program look as if it were linked with CUDA.
int cudaMalloc(void) {  // NOLINT(readability-identifier-naming): CUDA's name
  return 1;
}
