# What two controllers need: shares for /home and Slurm's state, and a database.

resource "google_filestore_instance" "shares" {
  for_each = toset(local.is_pair ? ["home", "state"] : [])
  name     = "${var.name}-${each.key}"
  location = var.zone
  tier     = "BASIC_HDD"

  file_shares {
    name        = each.key
    capacity_gb = 1024

    # The state share holds the auth key.
    nfs_export_options {
      ip_ranges   = [local.subnet]
      access_mode = "READ_WRITE"
      squash_mode = "NO_ROOT_SQUASH"
    }
  }

  networks {
    network = google_compute_network.cluster.name
    modes   = ["MODE_IPV4"]
  }
}

resource "google_compute_global_address" "services" {
  count         = local.is_pair ? 1 : 0
  name          = "${var.name}-services"
  purpose       = "VPC_PEERING"
  address_type  = "INTERNAL"
  prefix_length = 20
  network       = google_compute_network.cluster.id
}

resource "google_service_networking_connection" "services" {
  count                   = local.is_pair ? 1 : 0
  network                 = google_compute_network.cluster.id
  service                 = "servicenetworking.googleapis.com"
  reserved_peering_ranges = [google_compute_global_address.services[0].name]
}

resource "google_sql_database_instance" "accounts" {
  count            = local.is_pair ? 1 : 0
  name             = "${var.name}-accounts"
  database_version = "MYSQL_8_0"

  settings {
    tier = "db-custom-2-7680"

    ip_configuration {
      ipv4_enabled    = false
      private_network = google_service_networking_connection.services[0].network
    }
  }
}

resource "google_sql_database" "accounts" {
  count    = local.is_pair ? 1 : 0
  name     = "slurm_accounting"
  instance = google_sql_database_instance.accounts[0].name
}

resource "random_password" "slurm" {
  length  = 32
  special = false
}

resource "google_sql_user" "slurm" {
  count    = local.is_pair ? 1 : 0
  name     = "slurm"
  instance = google_sql_database_instance.accounts[0].name
  password = random_password.slurm.result
}

resource "google_secret_manager_secret" "database" {
  count     = local.is_pair ? 1 : 0
  secret_id = "${var.name}-slurm-secret-cloudsql"

  replication {
    auto {}
  }
}

resource "google_secret_manager_secret_version" "database" {
  count  = local.is_pair ? 1 : 0
  secret = google_secret_manager_secret.database[0].id

  secret_data = jsonencode({
    server_ip = google_sql_database_instance.accounts[0].private_ip_address
    user      = google_sql_user.slurm[0].name
    password  = random_password.slurm.result
    db_name   = google_sql_database.accounts[0].name
  })
}

resource "google_secret_manager_secret_iam_member" "read_database" {
  count     = local.is_pair ? 1 : 0
  secret_id = google_secret_manager_secret.database[0].id
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.vms["controller"].member
}
