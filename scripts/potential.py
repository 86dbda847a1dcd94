from himatgen.potentials.spec import resolve_potential
from himatgen.runtime.job import logged
from himatgen.storage import write_json

with logged(snakemake) as plan:
    choice = plan.potentials[snakemake.wildcards.potential]
    found = resolve_potential(choice, plan.config.environments, plan.config.compute.cache_folder)
    write_json(snakemake.output.potential, "potential", found)
