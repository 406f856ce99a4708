#!/bin/bash
set -eu
echo "tuning $SLURMBOOT_NODE of nodeset $SLURMBOOT_NODESET: $*"
