# snakemake --profile slurm
# Rules state their own memory, time and GPUs; `compute.device: cuda` in the config asks for GPUs.
executor: slurm
jobs: 50
latency-wait: 60
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
