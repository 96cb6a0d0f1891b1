# AddressSanitizer and UBSan for the whole tree, and libFuzzer's coverage for the parsers.
option(COLLSCOPE_SANITIZERS "Build with AddressSanitizer and UBSan; with Clang, also the fuzzer" OFF)
if(NOT COLLSCOPE_SANITIZERS)
  return()
endif()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(has_fuzzer ON)
  # RapidJSON 1.1.0 adds to a null pointer to find that its stack is full.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/unsanitized.txt CONTENT "[pointer-overflow]\nsrc:*/rapidjson/*\n")
  list(APPEND sanitizers -fsanitize-ignorelist=${PROJECT_BINARY_DIR}/unsanitized.txt)
  # Our libraries are also loaded into programs that have no sanitizer of their own.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} --print-runtime-dir OUTPUT_VARIABLE sanitizer_runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(shared_runtime -shared-libasan -Wl,-rpath,${sanitizer_runtime})
endif()
set(is_checked $<NOT:$<BOOL:$<TARGET_PROPERTY:UNSANITIZED>>>)
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,${is_checked}>:${sanitizers};-D_GLIBCXX_ASSERTIONS>")
add_link_options("$<$<AND:$<LINK_LANGUAGE:CXX>,${is_checked}>:${sanitizers};${shared_runtime}>")
