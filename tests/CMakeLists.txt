find_package(GTest REQUIRED)
include(GoogleTest)

add_library(fuzz_targets OBJECT fuzz/targets.cc)
target_link_libraries(fuzz_targets PUBLIC agent_lib bundler_lib)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cc)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE fuzz_targets GTest::gmock GTest::gtest_main)
# Tests spend their time in the libraries; optimising them would only slow the build.
target_compile_options(unit_tests PRIVATE -O0)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

# Only clang can link it, and every build compiles it, so that it is checked.
add_library(fuzz_entry OBJECT fuzz/fuzzer.cc)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(FUZZ)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
