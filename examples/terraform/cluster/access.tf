resource "google_storage_bucket" "bundles" {
  name                        = "${var.project}-${var.name}-bundles"
  location                    = local.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
}

# Every job can use the token of the second.
resource "google_service_account" "vms" {
  for_each   = toset(["controller", "node"])
  account_id = "${var.name}-${each.key}"
}

resource "google_storage_bucket_iam_member" "read_bundles" {
  for_each = google_service_account.vms
  bucket   = google_storage_bucket.bundles.name
  role     = "roles/storage.objectViewer"
  member   = each.value.member
}

resource "google_project_iam_member" "write_events" {
  for_each = google_service_account.vms
  project  = var.project
  role     = "roles/logging.logWriter"
  member   = each.value.member
}

resource "google_project_iam_member" "create_nodes" {
  for_each = toset(["roles/compute.viewer", "roles/compute.instanceAdmin.v1", "roles/tpu.admin"])
  project  = var.project
  role     = each.key
  member   = google_service_account.vms["controller"].member
}

resource "google_service_account_iam_member" "give_nodes_their_account" {
  service_account_id = google_service_account.vms["node"].name
  role               = "roles/iam.serviceAccountUser"
  member             = google_service_account.vms["controller"].member
}
