#!/bin/bash
# Runs the scripts that admins keep on the share for this hook, then those for the job's partition.
hook=$SLURM_SCRIPT_CONTEXT
for script in /opt/apps/adm/slurm/{,"partition-$SLURM_JOB_PARTITION-"}"$hook".d/*."$hook"; do
  [ ! -x "$script" ] || "$script" || exit
done
