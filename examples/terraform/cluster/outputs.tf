output "channel" {
  value = "${google_storage_bucket.bundles.url}/${var.name}"
}

output "tpu_service_account" {
  value = google_service_account.vms["node"].email
}

output "cluster_file" {
  description = "A cluster file for what is here; add your runners to it"

  value = templatefile("${path.module}/cluster.yaml.tftpl", {
    name        = var.name
    zone        = var.zone
    controllers = local.controllers
    nodesets    = var.nodesets
    shares      = { for name, share in google_filestore_instance.shares : name => share.networks[0].ip_addresses[0] }
  })
}
