-- Written by slurmboot: gives jobs on multi-host TPUs whole slices. The agent puts SLICES, each
-- partition's kinds of slice from the smallest up, and DEFAULT_PARTITION before this text.

local function take_whole_slices(job, kinds)
  local nodes = job.min_nodes == slurm.NO_VAL and 1 or job.min_nodes
  local kind = kinds[#kinds]
  for index = #kinds, 1, -1 do
    if kinds[index].hosts >= nodes then kind = kinds[index] end
  end
  -- A job that names its nodes or features knows best.
  if job.features or job.req_nodes or kind.hosts == 1 then return end
  local whole = math.ceil(nodes / kind.hosts) * kind.hosts
  job.min_nodes, job.max_nodes = whole, whole
  if whole == kind.hosts then job.features = kind.features end
  job.shared = 0
end

function slurm_job_submit(job)
  local kinds = SLICES[job.partition or DEFAULT_PARTITION]
  if kinds then take_whole_slices(job, kinds) end
  return slurm.SUCCESS
end

function slurm_job_modify()
  return slurm.SUCCESS
end
