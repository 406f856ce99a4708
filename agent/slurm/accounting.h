#pragma once

#include "agent/slurm/slurm.h"

namespace slurmboot {

struct Database {
  std::string host = "localhost";
  std::string port = "3306";
  std::string user = "slurm";
  std::string password;
  std::string name = "slurm_acct_db";

  /// From the JSON that Cluster Toolkit stores: server_ip, user, password and db_name.
  /// Errors name `secret` and quote nothing from it.
  static Database from_secret(const std::string& json, const std::string& secret);
};

/// Without a database, the lines about it are left out.
std::string slurmdbd_conf(const Controller& controller, const std::string& cluster,
                          const Installation& installation,
                          const std::optional<Database>& database);

/// MariaDB, unless the database is Cloud SQL; then slurmdbd.
void add_accounting_steps(Slurm& slurm, Plan& plan);

}  // namespace slurmboot
