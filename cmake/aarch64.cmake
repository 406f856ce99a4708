# A toolchain for the arm64 agent: clang, on GCC 16's and Debian's libraries as `./run package`
# unpacks them.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)

cmake_path(SET build NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build)
set(CMAKE_SYSROOT ${build}/arm64-libraries)
file(GLOB gcc ${build}/arm64-gcc/lib/gcc/*/16.*)
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET aarch64-linux-gnu)
  set(CMAKE_${language}_FLAGS_INIT --gcc-install-dir=${gcc})
endforeach()
# Only the static libraries are there.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static-pie)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
