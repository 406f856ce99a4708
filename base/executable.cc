#include "base/executable.h"

#include <elf.h>
#include <fcntl.h>

#include <cstring>

#include "base/bytes.h"
#include "base/error.h"

namespace slurmboot {
namespace {

template <typename T>
T read_struct(const UniqueFd& fd, uint64_t offset, const fs::path& path) {
  const std::string bytes = read_at(fd, offset, sizeof(T), path);
  if (bytes.size() < sizeof(T)) throw Error("{} is not a Linux program", path.string());
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

constexpr uint64_t padded(uint64_t size) { return (size + 3) / 4 * 4; }

}  // namespace

Executable describe_executable(const fs::path& path) {
  const UniqueFd fd = open_file(path, O_RDONLY);
  const auto header = read_struct<Elf64_Ehdr>(fd, 0, path);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)) {
    throw Error("{} is not a Linux program for x86-64 or arm64", path.string());
  }
  Executable program{.architecture = header.e_machine == EM_X86_64 ? "x86_64" : "aarch64"};
  for (size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment =
        read_struct<Elf64_Phdr>(fd, header.e_phoff + index * header.e_phentsize, path);
    if (segment.p_type == PT_INTERP) program.is_static = false;
    if (segment.p_type != PT_NOTE) continue;
    for (uint64_t at = segment.p_offset; at < segment.p_offset + segment.p_filesz;) {
      const auto note = read_struct<Elf64_Nhdr>(fd, at, path);
      at += sizeof(note) + padded(note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID) {
        program.build_id = to_hex(read_at(fd, at, std::min(note.n_descsz, 64U), path));
      }
      at += padded(note.n_descsz);
    }
  }
  return program;
}

}  // namespace slurmboot
