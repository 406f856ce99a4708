#pragma once

#include "base/file.h"
#include "cloud/object_store.h"

namespace slurmboot {

/// Hears how many bytes are stored, of how many.
using Progress = std::function<void(uint64_t, uint64_t)>;

/// Makes the object hold the file's bytes, and checks that it does. Large files go in resumable
/// pieces. Returns false, having sent nothing, if they were already there.
bool upload_file(ObjectStore& store, const ObjectName& object, const fs::path& file,
                 const Progress& progress);

/// Writes a small object if its generation is still `generation` ("0": if it does not exist).
/// Returns false if it is not.
bool write_if_unchanged(ObjectStore& store, const ObjectName& object, std::string_view content,
                        const std::string& generation);

}  // namespace slurmboot
