"""Clusters of containers and virtual machines on one machine, with no way out to any network."""
