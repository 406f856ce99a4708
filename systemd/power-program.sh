#!/bin/sh
# Written by slurmboot. Slurm calls this as resume and suspend, and a timer as sync.
exec /usr/local/libexec/slurmboot/agent "--${0##*/}" "$@" >>/var/log/slurm/fleet.log 2>&1
