#pragma once

#include "base/file.h"
#include "cloud/channel.h"

namespace slurmboot {

/// Moves a channel to a new bundle. Create it before building: it fails early on bad credentials,
/// and it notes the channel as it is then, so that someone else's later upload is not overwritten.
class Publisher {
 public:
  Publisher(ObjectStore& store, ObjectName prefix);

  /// Uploads the bundle and the agents installed beside this program, then writes the channel.
  Channel publish(const fs::path& bundle, const std::string& digest);

 private:
  void upload(const char* what, const ObjectName& object, const fs::path& file);

  ObjectStore& store_;
  ObjectName prefix_;
  std::optional<ObjectPart> before_;
};

}  // namespace slurmboot
