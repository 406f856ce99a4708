#pragma once

#include <sys/types.h>

#include <string>

/// Users and groups, by name or number. They are looked up with the host's `getent`, since a static
/// program cannot load the modules behind OS Login or SSSD. Unknown names throw Error.
namespace slurmboot {

struct Account {
  uid_t user;
  gid_t group;
};

Account find_account(const std::string& name);
uid_t find_user(const std::string& name);
gid_t find_group(const std::string& name);

}  // namespace slurmboot
