# Snakemake applies this to every run. Together, these let a killed run go on from the same command.
# Keep `set-resources` out of here: it would replace that of the Slurm profile whole.
rerun-incomplete: true
nolock: true  # himatgen.runtime.lock takes its place
scheduler: greedy  # The default starts a solver for each step, which takes longer than most jobs.
