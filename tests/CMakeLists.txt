find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cc)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE agent_lib bundler_lib GTest::gmock GTest::gtest_main)
# Tests spend their time in the libraries; optimising them would only slow the build.
target_compile_options(unit_tests PRIVATE -O0)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
