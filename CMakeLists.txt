cmake_minimum_required(VERSION 4.4)
project(slurmboot VERSION 0.2.1 LANGUAGES CXX)

option(PORTABLE "Link fully static programs that run on any glibc 2.28 or later" OFF)
option(SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(FUZZ "Build tests/fuzz for libFuzzer; needs clang" OFF)
option(BUILD_TESTING "Build the unit tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(CheckSourceCompiles)
check_source_compiles(CXX "#include <version>\nstatic_assert(_GLIBCXX_RELEASE >= 16);\nint main() {}"
                      HAS_GCC_16)
if(NOT HAS_GCC_16)
  unset(HAS_GCC_16 CACHE)
  message(FATAL_ERROR "slurmboot needs GCC 16, or clang with GCC 16's library; see docs/installing.md")
endif()

add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers
                    -fstack-protector-strong -ffunction-sections -fdata-sections)
# An agent compares its build id with the channel's to learn whether it has a successor.
add_link_options(-Wl,--gc-sections -Wl,--build-id=sha1 -Wl,-z,relro,-z,now)
if(SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -O1 -g1)
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/embedded)
add_compile_definitions(SLURMBOOT_VERSION="${PROJECT_VERSION}")

include(cmake/dependencies.cmake)
include(cmake/components.cmake)

add_component(base Boost::filesystem OpenSSL::Crypto nlohmann_json::nlohmann_json deps::spdlog
              Threads::Threads)
add_component(cloud manifest_lib deps::curl)
add_component(manifest base_lib deps::yaml deps::zstd)
add_component(runners manifest_lib)
add_component(agent runners_lib cloud_lib CLI11::CLI11)
add_component(bundler manifest_lib cloud_lib CLI11::CLI11)
# The agent must stay under 10 MB, and this part of it mostly waits for other programs.
target_compile_options(agent_lib PRIVATE $<$<CONFIG:Release>:-Os>)
add_program(agent agent)
add_program(bundle bundler)

file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} systemd/* cloud/*.sh
     runners/builtin/*)
foreach(file ${embedded})
  embed(${file})
endforeach()

if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  set(CMAKE_INSTALL_PREFIX /opt/slurmboot CACHE PATH "" FORCE)
endif()
include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
